/* One page: page.html, the report as data, and page.js, which draws it. */
#include "cli/writers.h"

/* Makefile.am makes these from the files. */
extern const unsigned char page_html[], page_js[];

/* JSON has < only in strings. Without it, no name can end the script element. */
static int put_data(const char *json, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++) {
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(json[i], out);
    }
    return 0;
}

void write_html(FILE *out, const struct findings *findings, struct view view)
{
    (void)view;
    fprintf(out, "%s<script id=\"report\" type=\"application/json\">", page_html);
    json_dump_callback(findings_as_json(findings), put_data, out,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fprintf(out, "</script>\n<script>\n%s</script>\n", page_js);
}
