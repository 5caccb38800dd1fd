/* The files of assets/, which cmake/embed.cmake builds into the library. */
#ifndef PC_PAGES_ASSETS_H
#define PC_PAGES_ASSETS_H

extern const char pc_page_html[], pc_profile_html[], pc_coverage_html[], pc_flame_svg[];
extern const char pc_colors_css[], pc_page_css[];
extern const char pc_common_js[], pc_flame_js[], pc_profile_js[], pc_coverage_js[];

#endif
