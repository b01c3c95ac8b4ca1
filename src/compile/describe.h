/* What the model is told in words, where the schema that it is sent cannot say it. */
#ifndef TENON_COMPILE_DESCRIBE_H
#define TENON_COMPILE_DESCRIBE_H

#include "compile/shape.h"

/** How a value is written in `form`, and the constraints that are left to the model. */
tenon_str tenon_describe_form(tenon_arena *arena, const tenon_form *form);

/** A named slot's real name, its default, and how to say that it is absent. */
tenon_str tenon_describe_slot(tenon_arena *arena, const tenon_slot *slot);

/** Which keys belong to a class. Empty when all do. */
tenon_str tenon_describe_class(tenon_arena *arena, const tenon_form *form, const tenon_slot *slot);

/** Whether `title` says nothing that `name` does not, as "First Name" for first_name. */
bool tenon_title_echoes(const tenon_json *title, tenon_str name);

#endif
