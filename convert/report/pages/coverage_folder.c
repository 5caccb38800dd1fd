/* Coverage as a folder with a page for each file, for projects too large for one page. */
#include "format_options.h"
#include "pages/coverage_page.h"
#include "registry.h"
#include "report/coverage/folder.h"

#include <profconv/pages.h>

struct writing {
    struct pc_coverage_pages *pages;
    const char *folder;
};

static struct profconv_error *write_file_page(void *data, const struct pc_file_visit *visit)
{
    struct writing *self = data;
    PC_BUFFER(name);
    PC_BUFFER(root);
    PC_BUFFER(html);
    PC_TRY(pc_put_annotated_name(&name, visit->file->path, ".html"));
    for (size_t i = 0; i < name.used; i++)
        pc_put_string(&root, name.bytes[i] == '/' ? "../" : "");
    pc_put_char(&root, '\0');
    PC_TRY(pc_sink_check(&root));

    struct pc_page page = self->pages->page;
    page.root = root.bytes;
    struct pc_text rest = pc_open_page(&html, &page);
    PC_TRY(pc_put_file_data(self->pages, visit, 0, &html));
    pc_open_index(self->pages, page.root, &html);
    pc_put_index_entry(self->pages, visit->file->index, pc_text_of(""), &html);
    pc_close_index(&html);
    pc_close_page(&html, &page, rest);
    return pc_write_in_folder(self->folder, pc_buffer_text(&name), &html);
}

static void put_url(struct profconv_sink *buffer, const struct profconv_sink *path)
{
    for (size_t i = 0; i < path->used; i++) {
        uint8_t byte = (uint8_t)path->bytes[i];
        if (byte > ' ' && byte < 0x7f && !strchr("%#?\\", byte))
            pc_put_char(buffer, (char)byte);
        else
            pc_printf(buffer, "%%%02X", (unsigned)byte);
    }
}

static struct profconv_error *write_index(const struct writing *self)
{
    const struct pc_coverage *coverage = self->pages->coverage;
    PC_BUFFER(html);
    struct pc_page page = self->pages->page;
    page.root = "";
    struct pc_text rest = pc_open_page(&html, &page);
    pc_open_index(self->pages, NULL, &html);
    for (size_t i = 0; i < coverage->files.count; i++) {
        PC_BUFFER(name);
        PC_BUFFER(url);
        PC_TRY(pc_put_annotated_name(
            &name, pc_coverage_path(coverage, coverage->files.items[i].path), ".html"));
        put_url(&url, &name);
        PC_TRY(pc_sink_check(&url));
        pc_put_index_entry(self->pages, i, pc_buffer_text(&url), &html);
    }
    pc_close_index(&html);
    pc_close_page(&html, &page, rest);
    return pc_write_in_folder(self->folder, pc_text_of(PC_INDEX_FILE), &html);
}

struct profconv_error *profconv_coverage_pages(const struct profconv_session *session,
                                               const struct profconv_profile *profile,
                                               const struct profconv_write_options *options,
                                               const char *folder)
{
    struct profconv_write_options full;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_check_settings(&pc_format_html, &full));
    PC_TRY(pc_profile_require(profile, PROFCONV_COVERAGE));
    if (!*folder)
        return pc_error(USAGE, "the name of the folder is empty");
    PC_CLEANUP(pc_coverage_pages_deinit) struct pc_coverage_pages pages = {0};
    struct writing self = {&pages, folder};
    PC_TRY(pc_coverage_pages_init(session, &pages, profile->coverage, &full));
    PC_TRY(pc_walk_page_files(session, &pages, write_file_page, &self, NULL));

    PC_BUFFER(style);
    PC_BUFFER(script);
    pc_put_style(&style);
    pc_put_scripts(&script, &pages.page);
    PC_TRY(pc_write_in_folder(folder, pc_text_of(PC_STYLE_FILE), &style));
    PC_TRY(pc_write_in_folder(folder, pc_text_of(PC_SCRIPT_FILE), &script));
    return write_index(&self);
}
