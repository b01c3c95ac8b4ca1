/* The AWS sources that give a role's temporary keys over HTTP. */
#ifndef TENON_AUTH_AWS_ROLES_H
#define TENON_AUTH_AWS_ROLES_H

#include "auth/aws_profile.h"

/* As the functions of token_source.h. */
tenon_status tenon_find_aws_web_identity(tenon_source_search *search,
                                         const tenon_aws_profile *profile);
tenon_status tenon_find_aws_container(tenon_source_search *search);
tenon_status tenon_find_aws_instance(tenon_source_search *search, const tenon_aws_profile *profile);

#endif
