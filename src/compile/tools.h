/* The schemas of several tools, and of the answer beside them, as one model is offered them. */
#ifndef TENON_COMPILE_TOOLS_H
#define TENON_COMPILE_TOOLS_H

#include "catalog/dialect.h"
#include "compile/compile.h"
#include "contract/contract.h"

static inline bool tenon_model_takes_tools(const tenon_model *model)
{
    return model->modes & TENON_MODE_TOOL;
}

/** The modes among which `auto` chooses for the contract's answer. */
unsigned tenon_answer_modes(const tenon_contract *contract, bool beside_tools,
                            const tenon_model *model);

/** As tenon_compile(), for the contract's answer. Plain text is always in the prompt mode. */
tenon_status tenon_compile_answer(const tenon_compiled **out, tenon_arena *arena,
                                  const tenon_contract *contract, bool beside_tools,
                                  const tenon_model *model, tenon_mode mode, unsigned avoided,
                                  tenon_error *err);

/** What the schemas so far have used of the limits that a provider sums over one call. */
typedef struct tenon_tool_sizes {
    size_t sums[TENON_MEASURE_COUNT];
    size_t strict_tools;
} tenon_tool_sizes;

/** Count a schema that is sent beside the tools, such as the answer's. */
void tenon_tool_sizes_add(tenon_tool_sizes *sizes, tenon_arena *arena,
                          const tenon_compiled *compiled);

/** As tenon_compile() in tool mode, for a schema that must fit beside those in `sizes`. One that
 * fits is added to them. One that does not is compiled without enforcement, with a warning. For a
 * model without tools, it is in the prompt mode. */
tenon_status tenon_compile_tool(const tenon_compiled **out, tenon_tool_sizes *sizes,
                                tenon_arena *arena, const tenon_schema *schema,
                                const tenon_model *model, tenon_error *err);

/** A copy of `model` that is not asked to enforce the schemas of tools, if it has a way. */
tenon_model tenon_model_with_loose_tools(const tenon_model *model);

#endif
