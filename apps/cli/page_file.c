#include "cli/page_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "report/report.h"

/* Whether writing to `path` would destroy anything other than an earlier report. */
static bool holds_other_data(const char *path)
{
    char start[512] = {0};
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return false;
    FILE *file = fopen(path, "r");
    if (!file)
        return true;
    size_t len = fread(start, 1, sizeof start, file);
    fclose(file);
    return !tenon_report_is_page((tenon_str){start, len});
}

bool cli_check_page_path(const cli_session *cli, const char *path, bool prints_data)
{
    bool is_stdout = path && strcmp(path, "-") == 0;
    if (is_stdout && prints_data)
        cli_usage_error(cli, "--json and --html cannot both go to standard output");
    else if (path && !is_stdout && holds_other_data(path))
        cli_usage_error(cli,
                        "--html would overwrite %s, which is not a report that tenon wrote; "
                        "name another file, or delete it",
                        path);
    else
        return true;
    return false;
}

tenon_status cli_write_page(cli_session *cli, const char *path, tenon_str text)
{
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    bool written = file && fwrite(text.ptr, 1, text.len, file) == text.len;
    if (!file || (file != stdout && fclose(file) != 0) || !written)
        return tenon_fail(&cli->err, TENON_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    if (file != stdout)
        cli_notice("wrote %s", path);
    return TENON_OK;
}
