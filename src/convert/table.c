#include "convert/table.h"

#include "config/files.h"
#include "convert/converter.h"

tenon_status tenon_table_text(tenon_str *out, tenon_arena *arena, tenon_table_source *source,
                              tenon_str bytes, tenon_error *err)
{
    tenon_conversion file = {.config = source->config,
                             .arena = arena,
                             .name = source->name,
                             .kind = tenon_file_kind_of(source->name, bytes),
                             .bytes = bytes};
    source->is_workbook = tenon_file_is_workbook(file.kind);
    if (!source->is_workbook && source->sheet)
        return tenon_fail(err, TENON_ERR_USAGE, "%s is not a workbook, so it has no sheets",
                          source->name);
    if (!source->is_workbook)
        return tenon_text_recode(out, arena, source->name, bytes, source->encoding, err);
    tenon_sheet sheet;
    tenon_status status = tenon_convert_sheet(&sheet, &file, source->sheet, err);
    *out = sheet.csv;
    if (status == TENON_OK && !source->sheet && sheet.sheet_count > 1)
        source->notice = tenon_arena_printf(
            arena, "%s has %zu sheets, and only \"%s\" is read; choose another with --sheet",
            source->name, sheet.sheet_count, sheet.name);
    return status;
}
