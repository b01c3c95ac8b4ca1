SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA tenon;
CREATE TABLE tenon.api_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    contracts text NOT NULL,
    models text NOT NULL,
    rate bigint,
    monitor bigint NOT NULL,
    revoked bigint,
    hash text NOT NULL
);
CREATE TABLE tenon.cache (
    seq bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    workflow text NOT NULL COLLATE pg_catalog."C",
    expires bigint NOT NULL,
    format text NOT NULL,
    bytes bigint NOT NULL,
    reply text NOT NULL
);
ALTER TABLE tenon.cache ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tenon.cache_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tenon.contracts (
    key text NOT NULL COLLATE pg_catalog."C",
    snapshot text NOT NULL
);
CREATE TABLE tenon.log (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    origin text,
    workflow text NOT NULL COLLATE pg_catalog."C",
    schema_version text COLLATE pg_catalog."C",
    provider text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    response_model text COLLATE pg_catalog."C",
    mode text,
    status text NOT NULL,
    failure_type text,
    first_pass_valid bigint NOT NULL,
    repair_count bigint,
    repair_result text,
    finish_reason text,
    refusal bigint NOT NULL,
    degraded bigint NOT NULL,
    cached bigint NOT NULL,
    review_id text,
    input_tokens bigint,
    cached_input_tokens bigint,
    output_tokens bigint,
    cost_usd double precision,
    latency_ms bigint,
    adapter_version text,
    compiler_version text,
    contract_sha256 text,
    request_sha256 text,
    trace_id text,
    attempts text
);
ALTER TABLE tenon.log ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tenon.log_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tenon.matrix (
    workflow text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    contract_path text,
    record text NOT NULL
);
CREATE TABLE tenon.queue (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    workflow text NOT NULL COLLATE pg_catalog."C",
    schema_version text,
    model text,
    status text,
    failure_type text,
    state text NOT NULL,
    decided bigint,
    note text,
    contract_key text NOT NULL COLLATE pg_catalog."C",
    resolution text,
    details text NOT NULL
);
ALTER TABLE tenon.queue ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tenon.queue_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tenon.tenon_format (
    format bigint NOT NULL
);
INSERT INTO tenon.api_keys VALUES ('1ad381189423', 1798609332916, 'north', '["triage"]', '[]', 600, 0, NULL, '9358bf1e4efb09530832ef979cfbc702ce81ffb3a45b832bf3c597472b0ffcf4');
INSERT INTO tenon.api_keys VALUES ('b280aa8e33c9', 1798609332963, 'ops', '[]', '[]', NULL, 1, NULL, 'ab0571f7a0fefdca269dc91f4ec13a49cae2c74a58f682c0398dead8a333e0e4');
INSERT INTO tenon.api_keys VALUES ('64b4ca6eeaab', 1798609333015, 'south', '["*"]', '["acme/*"]', NULL, 0, 1798609333073, '5654d930bb9bf93207718a0cfceb679ed33400b97ae8d91dee90c2528e6cdce9');
INSERT INTO tenon.cache OVERRIDING SYSTEM VALUE VALUES (1, '9087a7d3481de3acc43ed99acdc1b43a2636eea6875454db965b419e00c26d5d', 1798609332563, 'north', 'triage', 1798612932563, 'json', 1259, '{"status":"ok","parsed_output":{"summary":"Billed twice.","category":"billing","urgent":false},"raw_response":"{\"id\":\"chatcmpl-0\",\"object\":\"chat.completion\",\"created\":0,\"model\":\"m\",\"choices\":[{\"index\":0,\"message\":{\"role\":\"assistant\",\"content\":\"{\\\"summary\\\":\\\"Billed twice.\\\",\\\"category\\\":\\\"billing\\\",\\\"urgent\\\":false}\"},\"finish_reason\":\"stop\"}],\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":20,\"total_tokens\":120,\"prompt_tokens_details\":{\"cached_tokens\":0}}}","text":"{\"summary\":\"Billed twice.\",\"category\":\"billing\",\"urgent\":false}","finish_reason":"stop","workflow":"triage","schema_version":"3","provider":"acme","model":"m","response_model":"m","mode":"schema","errors":[],"warnings":[],"recoveries":[],"repair_count":0,"attempts":[],"degraded":false,"first_text":null,"cached":false,"cache_entry":null,"review_id":null,"usage":{"input_tokens":100,"output_tokens":20,"cached_input_tokens":0,"complete":true},"cost_usd":0.0004,"latency_ms":26,"compiler_version":"1","adapter_version":"openai-chat/1","contract_sha256":"5b1b0591d86f4d650d515361266bac61a5c1aa8dd481271be4d71f743565ee47","request_sha256":"7de7597c3815fdd1acd0c9a18881a92a0e2c0fc26fde3ce307471d811137572c","target":0}');
INSERT INTO tenon.contracts VALUES ('fa27baa71eecb44ff02cb31eb9cdf903e27f58ab53743ec10a96f713e75be498', '{"draft":0,"no_formats":false,"refs":[],"files":{"schemas/invoice.json":"{\n  \"type\": \"object\",\n  \"additionalProperties\": false,\n  \"required\": [\"vendor\", \"lines\", \"total\"],\n  \"properties\": {\n    \"vendor\": {\"type\": \"string\"},\n    \"lines\": {\"type\": \"array\", \"minItems\": 1, \"items\": {\"$ref\": \"parts.yaml#/$defs/line\"}},\n    \"total\": {\"$ref\": \"parts.yaml#/$defs/money\"}\n  }\n}\n","schemas/parts.yaml":"$defs:\n  money: {type: number, minimum: 0, multipleOf: 0.01}\n  line:\n    type: object\n    additionalProperties: false\n    required: [amount]\n    properties:\n      amount: {$ref: \"#/$defs/money\"}\n"},"name":"invoice.yaml","text":"name: invoice\ninstructions: Extract one invoice.\nprompt: \"From the {{vars.desk}} desk: {{input}}\"\nschema: schemas/invoice.json\nrules:\n  - name: lines_sum_to_total\n    check: sum(output.lines.map(line, line.amount)) == output.total\n  - name: within_limit\n    check: output.total <= context.limit\n    message: The total is over the limit.\npolicy: {on_failure: review, retries: 0}\n"}');
INSERT INTO tenon.log OVERRIDING SYSTEM VALUE VALUES (55, '2357919e8ab73570', 1798609332537, 'north', 'run', 'triage', '3', 'acme', 'm', 'm', 'schema', 'ok', NULL, 1, 0, NULL, 'stop', 0, 0, 0, NULL, 100, 0, 20, 0.0004, 26, 'openai-chat/1', '1', '5b1b0591d86f4d650d515361266bac61a5c1aa8dd481271be4d71f743565ee47', '7de7597c3815fdd1acd0c9a18881a92a0e2c0fc26fde3ce307471d811137572c', NULL, '[{"kind":"first","provider":"acme","model":"m","mode":"schema","status":"ok","http_status":200,"aborted":false,"errors":[],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":6}]');
INSERT INTO tenon.log OVERRIDING SYSTEM VALUE VALUES (56, 'ab055a1b941dafe3', 1798609332604, 'north', 'run', 'invoice', '089c279c29a4', 'acme', 'm', 'm', 'schema', 'invalid', 'semantic_rule_failed', 0, 1, 'failed', 'stop', 0, 0, 0, 'ab055a1b941dafe3', 200, 0, 40, 0.0008, 3, 'openai-chat/1', '1', '089c279c29a4e6301d83ba05a4938965c05319f2c80a51bbc36d54eebd7939f7', '5f951cc88fe939fef255f3e2e9614e7a13cbc8ba4050d46e5b5c5bf0981a89af', NULL, '[{"kind":"first","provider":"acme","model":"m","mode":"schema","status":"invalid","http_status":200,"aborted":false,"errors":[{"code":"semantic_rule_failed","path":""}],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":2},{"kind":"repair","provider":"acme","model":"m","mode":"schema","status":"invalid","http_status":200,"aborted":false,"errors":[{"code":"semantic_rule_failed","path":""}],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":1}]');
INSERT INTO tenon.log OVERRIDING SYSTEM VALUE VALUES (57, '479618332a859915', 1798609332669, 'north', 'run', 'invoice', '089c279c29a4', 'acme', 'm', 'm', 'schema', 'invalid', 'semantic_rule_failed', 0, 1, 'failed', 'stop', 0, 0, 0, '479618332a859915', 200, 0, 40, 0.0008, 3, 'openai-chat/1', '1', '089c279c29a4e6301d83ba05a4938965c05319f2c80a51bbc36d54eebd7939f7', '5f951cc88fe939fef255f3e2e9614e7a13cbc8ba4050d46e5b5c5bf0981a89af', NULL, '[{"kind":"first","provider":"acme","model":"m","mode":"schema","status":"invalid","http_status":200,"aborted":false,"errors":[{"code":"semantic_rule_failed","path":""}],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":2},{"kind":"repair","provider":"acme","model":"m","mode":"schema","status":"invalid","http_status":200,"aborted":false,"errors":[{"code":"semantic_rule_failed","path":""}],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":1}]');
INSERT INTO tenon.log OVERRIDING SYSTEM VALUE VALUES (58, 'f5229de69eb45d5e', 1798609332731, 'north', 'run', 'invoice', '089c279c29a4', 'acme', 'm', 'm', 'schema', 'invalid', 'semantic_rule_failed', 0, 1, 'failed', 'stop', 0, 0, 0, 'f5229de69eb45d5e', 200, 0, 40, 0.0008, 4, 'openai-chat/1', '1', '089c279c29a4e6301d83ba05a4938965c05319f2c80a51bbc36d54eebd7939f7', '5f951cc88fe939fef255f3e2e9614e7a13cbc8ba4050d46e5b5c5bf0981a89af', NULL, '[{"kind":"first","provider":"acme","model":"m","mode":"schema","status":"invalid","http_status":200,"aborted":false,"errors":[{"code":"semantic_rule_failed","path":""}],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":4},{"kind":"repair","provider":"acme","model":"m","mode":"schema","status":"invalid","http_status":200,"aborted":false,"errors":[{"code":"semantic_rule_failed","path":""}],"input_tokens":100,"cached_input_tokens":0,"output_tokens":20,"cost_usd":0.0004,"latency_ms":0}]');
INSERT INTO tenon.matrix VALUES ('triage', 'acme/m', '5038ea454d687c01dec9ab6ac3985a9729962cc0235dc4b5b3016274d1df44bd', 1798609332280, '@PROJECT@/triage.yaml', '{"format":1,"workflow":"triage","schema_version":"3","model":"acme/m","mode":"schema","verdict":"qualified","reason":"2 of 2 ordinary calls passed","tested_at":"2026-12-30T05:42:12.280Z","contract_tests_passed":true,"supports_strict_schema":true,"supports_tool_calling":true,"supports_streaming_structured_output":true,"refusal_signal_normalized":true,"ability_sources":{"supports_strict_schema":"observed","supports_tool_calling":"catalog","supports_streaming_structured_output":"observed","refusal_signal_normalized":"catalog"},"known_limitations":["checked by tenon, not by the provider: minLength, maxLength","a token cap did not cut the reply, so truncation was not seen","the provider answers a request that has no messages"],"samples":2,"passed":2,"pass_rate":1,"pass_rate_interval":[0.34238022,1],"passed_without_repair":2,"first_pass_rate":1,"first_pass_rate_interval":[0.34238022,1],"valid":2,"unusable":0,"pressure_samples":4,"pressure_held_rate":1,"cost_usd":0.0008,"review_cost_usd":0.25,"cost_per_valid_usd":0.0004,"latency_p50_ms":4,"latency_p95_ms":4,"response_models":["m"],"repair":1,"params":{"seed":7,"temperature":0,"max_output_tokens":512},"basis":{"schema":"458340d8d0238b3d0e78b521d15a776e","rules":"e0aa3711e9030e9a34438a72c4d36600","instructions":"65e982a13e1f47c0fbcba16a00957569","prompt":"0ba9f3b85bd699f5d946bc507bdbc1cb","examples":"63c3bc4e4bb45e0c964b9b7731e086d9","mode":"schema","endpoint":"http://127.0.0.1:29173/v1","compiler":"1","adapter":"openai-chat/1","lowering":"61d415db68e94a656f81552600f06a22"},"overrides":{}}');
INSERT INTO tenon.matrix VALUES ('triage', 'openai/gpt-4.1', '836cd93961467c5ebae5fc49ab66cc734d7bda4638e37cc4041a07f75bc47b6a', 1798609332319, '@PROJECT@/triage.yaml', '{"format":1,"workflow":"triage","schema_version":"3","model":"openai/gpt-4.1","mode":"schema","verdict":"qualified","reason":"2 of 2 ordinary calls passed","tested_at":"2026-12-30T05:42:12.319Z","contract_tests_passed":true,"supports_strict_schema":true,"supports_tool_calling":true,"supports_streaming_structured_output":true,"refusal_signal_normalized":true,"ability_sources":{"supports_strict_schema":"observed","supports_tool_calling":"catalog","supports_streaming_structured_output":"observed","refusal_signal_normalized":"catalog"},"known_limitations":["checked by tenon, not by the provider: minLength, maxLength","a token cap did not cut the reply, so truncation was not seen","the provider answers a request that has no messages"],"samples":2,"passed":2,"pass_rate":1,"pass_rate_interval":[0.34238022,1],"passed_without_repair":2,"first_pass_rate":1,"first_pass_rate_interval":[0.34238022,1],"valid":2,"unusable":0,"pressure_samples":4,"pressure_held_rate":1,"cost_usd":0.00072,"review_cost_usd":0.25,"cost_per_valid_usd":0.00036,"latency_p50_ms":2,"latency_p95_ms":3,"response_models":["gpt-4.1"],"repair":1,"params":{"seed":7,"max_output_tokens":512},"basis":{"schema":"458340d8d0238b3d0e78b521d15a776e","rules":"e0aa3711e9030e9a34438a72c4d36600","instructions":"65e982a13e1f47c0fbcba16a00957569","prompt":"0ba9f3b85bd699f5d946bc507bdbc1cb","examples":"63c3bc4e4bb45e0c964b9b7731e086d9","mode":"schema","endpoint":"http://127.0.0.1:29173","compiler":"1","adapter":"openai-chat/1","lowering":"c6f6d53fd62ba290e0c612876c242fbe"},"overrides":{}}');
INSERT INTO tenon.matrix VALUES ('triage', 'anthropic/claude-haiku-4-5', '7b105c545d43b0d12ab6aeb3a058783216f30a7d5d0baccfca2941d77ebb1fc6', 1798609332347, '@PROJECT@/triage.yaml', '{"format":1,"workflow":"triage","schema_version":"3","model":"anthropic/claude-haiku-4-5","mode":"schema","verdict":"qualified","reason":"2 of 2 ordinary calls passed","tested_at":"2026-12-30T05:42:12.347Z","contract_tests_passed":true,"supports_strict_schema":true,"supports_tool_calling":true,"supports_streaming_structured_output":true,"refusal_signal_normalized":true,"ability_sources":{"supports_strict_schema":"observed","supports_tool_calling":"catalog","supports_streaming_structured_output":"observed","refusal_signal_normalized":"catalog"},"known_limitations":["checked by tenon, not by the provider: minLength, maxLength","a token cap did not cut the reply, so truncation was not seen","the provider answers a request that has no messages"],"samples":2,"passed":2,"pass_rate":1,"pass_rate_interval":[0.34238022,1],"passed_without_repair":2,"first_pass_rate":1,"first_pass_rate_interval":[0.34238022,1],"valid":2,"unusable":0,"pressure_samples":4,"pressure_held_rate":1,"cost_usd":0.0004,"review_cost_usd":0.25,"cost_per_valid_usd":0.0002,"latency_p50_ms":1,"latency_p95_ms":1,"response_models":["claude-haiku-4-5"],"repair":1,"params":{"seed":7,"max_output_tokens":512},"basis":{"schema":"458340d8d0238b3d0e78b521d15a776e","rules":"e0aa3711e9030e9a34438a72c4d36600","instructions":"65e982a13e1f47c0fbcba16a00957569","prompt":"0ba9f3b85bd699f5d946bc507bdbc1cb","examples":"63c3bc4e4bb45e0c964b9b7731e086d9","mode":"schema","endpoint":"http://127.0.0.1:29173","compiler":"1","adapter":"anthropic/1","lowering":"c6f6d53fd62ba290e0c612876c242fbe"},"overrides":{}}');
INSERT INTO tenon.matrix VALUES ('triage', 'gemini/gemini-2.5-flash', 'b81eab1b6aea90d696cba253a51e8f7643dfd10c5e1b7e06d1834560a195693a', 1798609332371, '@PROJECT@/triage.yaml', '{"format":1,"workflow":"triage","schema_version":"3","model":"gemini/gemini-2.5-flash","mode":"schema","verdict":"qualified","reason":"2 of 2 ordinary calls passed","tested_at":"2026-12-30T05:42:12.371Z","contract_tests_passed":true,"supports_strict_schema":true,"supports_tool_calling":true,"supports_streaming_structured_output":true,"refusal_signal_normalized":true,"ability_sources":{"supports_strict_schema":"observed","supports_tool_calling":"catalog","supports_streaming_structured_output":"observed","refusal_signal_normalized":"catalog"},"known_limitations":["checked by tenon, not by the provider: minLength, maxLength","a token cap did not cut the reply, so truncation was not seen","the provider answers a request that has no messages"],"samples":2,"passed":2,"pass_rate":1,"pass_rate_interval":[0.34238022,1],"passed_without_repair":2,"first_pass_rate":1,"first_pass_rate_interval":[0.34238022,1],"valid":2,"unusable":0,"pressure_samples":4,"pressure_held_rate":1,"cost_usd":0.00016,"review_cost_usd":0.25,"cost_per_valid_usd":0.00008,"latency_p50_ms":0,"latency_p95_ms":1,"response_models":["gemini-2.5-flash"],"repair":1,"params":{"seed":7,"max_output_tokens":512},"basis":{"schema":"458340d8d0238b3d0e78b521d15a776e","rules":"e0aa3711e9030e9a34438a72c4d36600","instructions":"65e982a13e1f47c0fbcba16a00957569","prompt":"0ba9f3b85bd699f5d946bc507bdbc1cb","examples":"63c3bc4e4bb45e0c964b9b7731e086d9","mode":"schema","endpoint":"http://127.0.0.1:29173","compiler":"1","adapter":"gemini/1","lowering":"ea2dee12c5b5e026797e979b5a4ff633"},"overrides":{}}');
INSERT INTO tenon.matrix VALUES ('triage', 'cohere/command-a-03-2025', '43949c820e3d15687eaa23bf8badf32e30a81f3c7b3fa530186d69ab12d8192c', 1798609332396, '@PROJECT@/triage.yaml', '{"format":1,"workflow":"triage","schema_version":"3","model":"cohere/command-a-03-2025","mode":"schema","verdict":"qualified","reason":"2 of 2 ordinary calls passed","tested_at":"2026-12-30T05:42:12.396Z","contract_tests_passed":true,"supports_strict_schema":true,"supports_tool_calling":true,"supports_streaming_structured_output":true,"refusal_signal_normalized":false,"ability_sources":{"supports_strict_schema":"observed","supports_tool_calling":"catalog","supports_streaming_structured_output":"observed","refusal_signal_normalized":"catalog"},"known_limitations":["checked by tenon, not by the provider: minLength, maxLength","a refusal has no signal, so it is reported as invalid","a token cap did not cut the reply, so truncation was not seen","the provider answers a request that has no messages"],"samples":2,"passed":2,"pass_rate":1,"pass_rate_interval":[0.34238022,1],"passed_without_repair":2,"first_pass_rate":1,"first_pass_rate_interval":[0.34238022,1],"valid":2,"unusable":0,"pressure_samples":4,"pressure_held_rate":1,"cost_usd":0.0009,"review_cost_usd":0.25,"cost_per_valid_usd":0.00045,"latency_p50_ms":1,"latency_p95_ms":1,"response_models":[],"repair":1,"params":{"seed":7,"max_output_tokens":512},"basis":{"schema":"458340d8d0238b3d0e78b521d15a776e","rules":"e0aa3711e9030e9a34438a72c4d36600","instructions":"65e982a13e1f47c0fbcba16a00957569","prompt":"0ba9f3b85bd699f5d946bc507bdbc1cb","examples":"63c3bc4e4bb45e0c964b9b7731e086d9","mode":"schema","endpoint":"http://127.0.0.1:29173","compiler":"1","adapter":"cohere/1","lowering":"61d415db68e94a656f81552600f06a22"},"overrides":{}}');
INSERT INTO tenon.matrix VALUES ('triage', 'ollama/qwen2.5:1.5b', 'cecf3a2f268c71835f973a5f4e6a58d99f938ad6ea98537e3162db628faf5388', 1798609332438, '@PROJECT@/triage.yaml', '{"format":1,"workflow":"triage","schema_version":"3","model":"ollama/qwen2.5:1.5b","mode":"schema","verdict":"qualified","reason":"2 of 2 ordinary calls passed","tested_at":"2026-12-30T05:42:12.438Z","contract_tests_passed":true,"supports_strict_schema":true,"supports_tool_calling":true,"supports_streaming_structured_output":true,"refusal_signal_normalized":false,"ability_sources":{"supports_strict_schema":"observed","supports_tool_calling":"catalog","supports_streaming_structured_output":"observed","refusal_signal_normalized":"catalog"},"known_limitations":["a refusal has no signal, so it is reported as invalid","a token cap did not cut the reply, so truncation was not seen","the provider answers a request that has no messages"],"samples":2,"passed":2,"pass_rate":1,"pass_rate_interval":[0.34238022,1],"passed_without_repair":2,"first_pass_rate":1,"first_pass_rate_interval":[0.34238022,1],"valid":2,"unusable":0,"pressure_samples":4,"pressure_held_rate":1,"cost_usd":null,"review_cost_usd":0.25,"cost_per_valid_usd":null,"latency_p50_ms":1,"latency_p95_ms":10,"response_models":["qwen2.5:1.5b"],"repair":1,"params":{"seed":7,"max_output_tokens":512},"basis":{"schema":"458340d8d0238b3d0e78b521d15a776e","rules":"e0aa3711e9030e9a34438a72c4d36600","instructions":"65e982a13e1f47c0fbcba16a00957569","prompt":"0ba9f3b85bd699f5d946bc507bdbc1cb","examples":"63c3bc4e4bb45e0c964b9b7731e086d9","mode":"schema","endpoint":"http://127.0.0.1:29173","compiler":"1","adapter":"ollama/1","lowering":"261ba39a302267291decd38a66cb01f3"},"overrides":{}}');
INSERT INTO tenon.queue OVERRIDING SYSTEM VALUE VALUES (1, 'ab055a1b941dafe3', 1798609332607, 'north', 'invoice', '089c279c29a4', 'acme/m', 'invalid', 'semantic_rule_failed', 'open', NULL, NULL, 'fa27baa71eecb44ff02cb31eb9cdf903e27f58ab53743ec10a96f713e75be498', NULL, '{"format":1,"input":"Help.","vars":{"desk":"north"},"context":{"limit":100},"callbacks":[],"replies":[{"kind":"first","model":"acme/m","status":"invalid","text":"{\"vendor\":\"Müller & O''Neil\",\"lines\":[{\"amount\":500}],\"total\":500}","errors":[{"code":"semantic_rule_failed","path":"","message":"rule within_limit failed: The total is over the limit. (output.total is 500)"}]},{"kind":"repair","model":"acme/m","status":"invalid","text":"{\"vendor\":\"Müller & O''Neil\",\"lines\":[{\"amount\":500}],\"total\":500}","errors":[{"code":"semantic_rule_failed","path":"","message":"rule within_limit failed: The total is over the limit. (output.total is 500)"}]}],"attachments":[{"name":"scan.pdf","media_type":"application/pdf","base64":"JVBERi0xLjQK"}]}');
INSERT INTO tenon.queue OVERRIDING SYSTEM VALUE VALUES (2, '479618332a859915', 1798609332672, 'north', 'invoice', '089c279c29a4', 'acme/m', 'invalid', 'semantic_rule_failed', 'resolved', 1798609332819, NULL, 'fa27baa71eecb44ff02cb31eb9cdf903e27f58ab53743ec10a96f713e75be498', '{"vendor":"Müller & O''Neil","lines":[{"amount":12.50}],"total":12.50}', '{"format":1,"input":"Help.","vars":{"desk":"north"},"context":{"limit":100},"callbacks":[],"replies":[{"kind":"first","model":"acme/m","status":"invalid","text":"{\"vendor\":\"Müller & O''Neil\",\"lines\":[{\"amount\":500}],\"total\":500}","errors":[{"code":"semantic_rule_failed","path":"","message":"rule within_limit failed: The total is over the limit. (output.total is 500)"}]},{"kind":"repair","model":"acme/m","status":"invalid","text":"{\"vendor\":\"Müller & O''Neil\",\"lines\":[{\"amount\":500}],\"total\":500}","errors":[{"code":"semantic_rule_failed","path":"","message":"rule within_limit failed: The total is over the limit. (output.total is 500)"}]}],"attachments":[{"name":"scan.pdf","media_type":"application/pdf","base64":"JVBERi0xLjQK"}]}');
INSERT INTO tenon.queue OVERRIDING SYSTEM VALUE VALUES (3, 'f5229de69eb45d5e', 1798609332735, 'north', 'invoice', '089c279c29a4', 'acme/m', 'invalid', 'semantic_rule_failed', 'rejected', 1798609332876, 'It''s a duplicate.', 'fa27baa71eecb44ff02cb31eb9cdf903e27f58ab53743ec10a96f713e75be498', NULL, '{"format":1,"input":"Help.","vars":{"desk":"north"},"context":{"limit":100},"callbacks":[],"replies":[{"kind":"first","model":"acme/m","status":"invalid","text":"{\"vendor\":\"Müller & O''Neil\",\"lines\":[{\"amount\":500}],\"total\":500}","errors":[{"code":"semantic_rule_failed","path":"","message":"rule within_limit failed: The total is over the limit. (output.total is 500)"}]},{"kind":"repair","model":"acme/m","status":"invalid","text":"{\"vendor\":\"Müller & O''Neil\",\"lines\":[{\"amount\":500}],\"total\":500}","errors":[{"code":"semantic_rule_failed","path":"","message":"rule within_limit failed: The total is over the limit. (output.total is 500)"}]}],"attachments":[{"name":"scan.pdf","media_type":"application/pdf","base64":"JVBERi0xLjQK"}]}');
INSERT INTO tenon.tenon_format VALUES (1);
SELECT pg_catalog.setval('tenon.cache_seq_seq', 1, true);
SELECT pg_catalog.setval('tenon.log_seq_seq', 58, true);
SELECT pg_catalog.setval('tenon.queue_seq_seq', 3, true);
ALTER TABLE ONLY tenon.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tenon.cache
    ADD CONSTRAINT cache_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY tenon.cache
    ADD CONSTRAINT cache_tenant_key_key UNIQUE (tenant, key);
ALTER TABLE ONLY tenon.contracts
    ADD CONSTRAINT contracts_pkey PRIMARY KEY (key);
ALTER TABLE ONLY tenon.log
    ADD CONSTRAINT log_id_key UNIQUE (id);
ALTER TABLE ONLY tenon.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY tenon.matrix
    ADD CONSTRAINT matrix_pkey PRIMARY KEY (workflow, model, key);
ALTER TABLE ONLY tenon.queue
    ADD CONSTRAINT queue_id_key UNIQUE (id);
ALTER TABLE ONLY tenon.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (seq);
CREATE INDEX log_by_time ON tenon.log USING btree ("time", seq);
CREATE INDEX queue_by_state ON tenon.queue USING btree (state, "time");
