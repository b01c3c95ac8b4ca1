/* The default converter of e-mail. */
#ifndef TENON_CONVERT_MAIL_H
#define TENON_CONVERT_MAIL_H

#include "convert/converter.h"

/** Its headers and its body, and then the text of each document that is attached. An attachment
 * that gives no text sets `mail->left_out`. */
tenon_status tenon_mail_to_text(tenon_str *out, tenon_conversion *mail, tenon_error *err);

#endif
