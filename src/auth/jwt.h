/* JSON Web Tokens. */
#ifndef TENON_AUTH_JWT_H
#define TENON_AUTH_JWT_H

#include "json/value.h"

/** A token signed by RS256. NULL unless `pem` is an RSA private key with no passphrase. `key_id`
 * may be NULL. */
const char *tenon_jwt_sign(tenon_arena *arena, const tenon_json *claims, const char *key_id,
                           const char *pem);

/** Its claims, unverified. This is null if `token` is no such token. */
tenon_json tenon_jwt_claims(tenon_arena *arena, const char *token);

#endif
