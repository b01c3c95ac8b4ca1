/* The status of a function, the outcome of a request, and the errors that explain a failure. */
#ifndef TENON_STATUS_H
#define TENON_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#define TENON_API __attribute__((visibility("default")))

/** Whether a function did its job. A later release may add failures. */
typedef enum tenon_status {
    TENON_OK = 0,
    TENON_ERR_NOMEM,
    TENON_ERR_USAGE,    /**< an argument or an option is wrong */
    TENON_ERR_SYNTAX,   /**< text is not JSON or YAML */
    TENON_ERR_CONTRACT, /**< a contract, schema or rule is malformed */
    TENON_ERR_INPUT,    /**< an input, variable or attachment cannot be used */
    TENON_ERR_CONFIG,   /**< a provider, key or setting is missing or wrong */
    TENON_ERR_LIMIT,    /**< something is past a documented limit */
    TENON_ERR_IO,
    TENON_ERR_STORE,
    TENON_ERR_CANCELLED,
    TENON_ERR_UNQUALIFIED, /**< `qualified_only` is set, and no model has a fresh passing record */
    TENON_ERR_STORE_TOO_NEW, /**< a newer release changed the store; this one may not write */
    TENON_ERR_NOT_CACHED,    /**< the request may use only the cache, which has no answer */
} tenon_status;

/** What became of a request that reached a model: the `status` key of its result. */
typedef enum tenon_outcome {
    TENON_OUTCOME_OK = 0,
    TENON_OUTCOME_INVALID,
    TENON_OUTCOME_REFUSAL,
    TENON_OUTCOME_TRUNCATED,
    TENON_OUTCOME_PROVIDER_ERROR,
} tenon_outcome;

/** Receives the cause of a failure. Reusable, and for one thread at a time. Every `err` argument
 * may be NULL. */
typedef struct tenon_error tenon_error;

/** Make an error, which the caller releases with tenon_error_free(). Gives NULL if memory has run
 * out. */
TENON_API tenon_error *tenon_error_new(void);

/** One line that names the cause. Borrowed until `err` is next used; `err` may be NULL. */
TENON_API const char *tenon_error_message(const tenon_error *err);

/** NULL is allowed. */
TENON_API void tenon_error_free(tenon_error *err);

#ifdef __cplusplus
}
#endif

#endif
