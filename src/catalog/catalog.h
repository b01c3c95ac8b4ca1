/* What providers and models can do and what they cost: data from data/, with the user's overrides.
 * Immutable, so threads may share it. */
#ifndef TENON_CATALOG_CATALOG_H
#define TENON_CATALOG_CATALOG_H

#include "base/mode.h"
#include "catalog/signals.h"
#include "json/value.h"

typedef struct tenon_catalog tenon_catalog;

/** A provider's subset of JSON Schema: catalog/dialect.h. */
typedef struct tenon_dialect tenon_dialect;

/** An endpoint's settings. src/auth resolves the variables that they name. */
typedef struct tenon_provider {
    const char *name;
    tenon_json ancestors;        /* the names of those that it `extends`, the nearest first */
    const char *wire;            /* the adapter's name */
    const char *base_url;        /* NULL when the user must give one */
    bool base_url_is_configured; /* by the user's file, which then wins over base_url_env */
    const char *base_url_env;    /* or NULL */
    const char *path_prefix;     /* follows a base URL that does not end with it; or NULL */
    /* These replace the wire format's paths, and "{model}" in them is the model's name. Each may be
     * NULL. */
    const char *call_path;
    const char *stream_path;
    int default_port;                  /* for a variable that may hold a bare host; else 0 */
    const tenon_json *api_key_env;     /* names, of which the first that is set is used */
    const char *token_env;             /* holds a bearer token, used when no key is set; or NULL */
    const char *api_key_file;          /* this and the command win over the variables; or NULL */
    const tenon_json *api_key_command; /* a list of words, or one text to split; or NULL */
    bool key_optional;
    const char *key_header;       /* such as "Authorization" */
    const char *key_prefix;       /* such as "Bearer " */
    const tenon_json *headers;    /* an object of strings, or NULL */
    const tenon_json *header_env; /* header names to optional variables, or NULL */
    const char *ca_file;          /* or NULL */
    const char *default_model;    /* without the provider; NULL if it is never picked unasked */
    const char *models_of;        /* a provider whose models' abilities it shares, or NULL */
    const char *prices_of;        /* a provider whose prices it shares, or NULL */
    const char *telemetry_name;   /* gen_ai.provider.name, where that is not `name`; or NULL */
    bool serves_unlisted_models;  /* its list of models does not show which names it takes */
    /* What may stand around a model's name as the catalog lists it, such as "us.{model}"; or NULL.
     */
    const tenon_json *name_forms;
    const tenon_signals *signals;

    /* For a provider in a cloud. Each may be NULL. */
    const char *cloud;            /* "aws", "google" or "azure" */
    bool uses_cloud_identity;     /* without a key, credentials are found as the cloud's SDK does */
    const char *region;           /* fills "{region}" in the base URL and the path prefix */
    const tenon_json *region_env; /* names, of which the first that is set is used */
    const tenon_json *region_urls; /* the base URLs of the regions that break the pattern */
    const char *project;           /* fills "{project}" */
    const tenon_json *project_env;
    const char *profile;          /* AWS */
    const char *signing_name;     /* AWS */
    const char *credentials_file; /* Google */
    const char *client_id;        /* Azure */
    const char *token_scope;      /* Google and Azure */
} tenon_provider;

/** US dollars for a million tokens. */
typedef struct tenon_price {
    bool known;
    double input;
    double cache_read;  /* negative when unknown */
    double cache_write; /* negative when unknown */
    double output;
    /* Past this many input tokens, unless 0, the whole call costs these multiples. */
    int long_prompt_tokens;
    double long_input_factor;
    double long_output_factor;
    const tenon_json
        *factors; /* by pattern of the model's name, which its lookup applies; or NULL */
} tenon_price;

/** Where hosts of one wire format differ. docs/reference/providers.md describes each. */
typedef struct tenon_quirks {
    const tenon_json *params;       /* the names of those that it takes */
    const tenon_json *efforts;      /* the values of reasoning_effort that it takes; NULL for any */
    const tenon_json *param_fields; /* where each of its other parameters goes; or NULL */
    bool sampling_needs_no_reasoning;
    const char *tool_effort;   /* the one effort that works in tool mode, or NULL */
    int max_output_tokens;     /* 0 when unknown */
    int default_output_tokens; /* the cap to send when the user sets none; 0 for the policy's */
    const tenon_json *body;    /* merged into every request; this and the next may be NULL */
    const tenon_json *tool_body;
    const tenon_json *no_reasoning_body; /* sent in place of reasoning_effort: none; or NULL */
    unsigned unstreamed_modes;           /* TENON_MODE_* bits in which it cannot stream */
    bool system_in_user_turn;            /* it takes no system message */

    /* Chat Completions and Responses. */
    bool single_tool_call;
    bool reports_cost;

    /* Responses only. */
    const char *schema_field; /* "text" or "response_format" */
    bool image_detail;
    bool takes_output_items;

    /* Bedrock only. It also reads tool_choice, replay_fields, single_tool_call and
     * reply_after_tool_result. */
    const tenon_json *cache_points; /* the places where it takes them; or NULL */
    bool cache_ttl;
    bool takes_cache_marks; /* `cache_control` on parts and tools, in a format that has none */
    bool anthropic_fields;
    const char *effort_field; /* or NULL */
    bool text_only_results;
    bool results_without_status;

    /* Chat Completions only. */
    const char *max_tokens_field;
    const char *seed_field;
    const char *tool_choice; /* "named" or "required" */
    const char *pdf_part;    /* "file" or "document_url" */
    const tenon_json *replay_fields;
    bool json_mode_as_schema;
    bool reply_after_tool_result;
    bool short_call_ids;
    bool stream_options;
    bool stream_ends_with_done;
} tenon_quirks;

typedef struct tenon_model {
    const char *id;   /* provider/model */
    const char *name; /* what the provider calls it */
    const tenon_provider *provider;
    bool known; /* false when it has only its provider's safe defaults */

    unsigned modes;      /* TENON_MODE_* bits that may be asked for by name */
    unsigned auto_modes; /* those that `auto` may take */
    const tenon_dialect *schema_dialect;
    const tenon_dialect *tool_dialect;
    /* For tool mode when the schema is past the limits of a strict tool_dialect; or NULL. */
    const tenon_dialect *loose_tool_dialect;
    bool schema_in_prompt; /* the provider does not show the model a schema-mode schema */
    bool forces_tool;
    bool tools_beside_schema;   /* else the answer to a request with tools goes as one more tool */
    bool history_without_tools; /* it takes earlier calls and results when no tool is offered */
    bool takes_images;
    bool takes_pdfs;
    bool logprobs;           /* it gives them, so `confidence: auto` asks for them */
    const tenon_json *traps; /* ids of the lint rules about faults that it has; or NULL */
    tenon_price price;
    const char *retires; /* the day on which the provider stops serving it, or NULL */
    tenon_quirks quirks;
    const tenon_signals *signals;
} tenon_model;

/** The catalog lives in `arena`. `overrides` is the user's configuration file, whose `providers`,
 * `models` and `dialects` are laid over the built-in data; it and `source` are borrowed, and may
 * be NULL. A wrong override gives TENON_ERR_CONFIG with its position. */
tenon_status tenon_catalog_load(const tenon_catalog **out, tenon_arena *arena,
                                const tenon_json *overrides, const tenon_source *source,
                                tenon_error *err);

/** The catalog as it stands on `today`, a valid YYYY-MM-DD that is borrowed. Without a day, no
 * announced price applies and no model is near its retirement. NULL when memory runs out. */
const tenon_catalog *tenon_catalog_on(tenon_arena *arena, const tenon_catalog *catalog,
                                      const char *today);

/** The date of the built-in prices, as YYYY-MM-DD, and how many days ago that is. */
const char *tenon_catalog_date(const tenon_catalog *catalog);
long tenon_catalog_age_days(const tenon_catalog *catalog);

/** In the order in which a default model is looked for; NULL past the last. */
const tenon_provider *tenon_catalog_provider_at(const tenon_catalog *catalog, size_t index);

/** NULL when there is none of that name. */
const tenon_provider *tenon_catalog_provider(const tenon_catalog *catalog, tenon_str name);
const tenon_dialect *tenon_catalog_dialect(const tenon_catalog *catalog, const char *name);

/** A copy of `provider` in `arena` under another name. NULL when memory runs out. */
const tenon_provider *tenon_provider_renamed(tenon_arena *arena, const tenon_provider *provider,
                                             tenon_str name);

/** Whether `provider` has this name, or extends the provider that has it. */
bool tenon_provider_is(const tenon_provider *provider, tenon_str name);

/** The variable of `header_env` whose header a provider's error `message` names, or NULL. */
const char *tenon_provider_header_variable(const tenon_provider *provider, tenon_str message);

/** Describe "provider/model" in `arena`. An id without a known provider gives TENON_ERR_CONFIG. */
tenon_status tenon_catalog_model(const tenon_model **out, tenon_arena *arena,
                                 const tenon_catalog *catalog, const char *id, tenon_error *err);

/** A sentence that says when `model` retires, if that is past or within 90 days; else NULL. */
const char *tenon_model_retirement(tenon_arena *arena, const tenon_catalog *catalog,
                                   const tenon_model *model);

typedef struct tenon_usage {
    bool reported;
    int64_t input_tokens; /* with the next two */
    int64_t cached_input_tokens;
    int64_t cache_write_tokens;
    int64_t output_tokens; /* with reasoning */
    int64_t reasoning_tokens;

    /* For the cost of one call, from the providers that say. */
    bool has_billed_tokens;
    int64_t billed_input_tokens;
    int64_t billed_output_tokens;
    bool has_cost;
    double cost_usd;
} tenon_usage;

/** The cost of one call in US dollars. False when a price that it needs is unknown. */
bool tenon_model_cost(double *out, const tenon_model *model, const tenon_usage *usage);

#endif
