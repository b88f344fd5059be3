#include "harness/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/twins.hpp"

namespace twinbench::report {
namespace {

constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --paper: #fff; --ink: #1c2128; --faint: #59616b; --rule: #dde1e6;
  --blue: #0065a0; --good: #00704f; --warning: #8a5a00; --bad: #b3261e; --purple: #8b3a9e }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --paper: #161b22; --ink: #e6edf3; --faint: #9fa8b3; --rule: #333b45;
    --blue: #6cbef0; --good: #4fd0a8; --warning: #f0b44c; --bad: #ff8a80; --purple: #d9a5f0 } }
* { box-sizing: border-box }
body { max-width: 82rem; margin: 0 auto; padding: 1.5rem clamp(.6rem, 3vw, 2rem) 4rem; background: var(--page);
  color: var(--ink); font: 1rem/1.5 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: break-word }
h1 { font-size: clamp(1.4rem, 4vw, 2rem); line-height: 1.2; margin: 0 0 .4rem }
h2 { margin: 2.6rem 0 .6rem; padding-bottom: .2rem; border-bottom: 1px solid var(--rule); font-size: 1.35rem }
h3 { margin: 1.8rem 0 .5rem; font-size: 1.1rem }
p { max-width: 50rem; margin: .6rem 0 }
a { color: var(--blue) }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; font-size: .92rem }
.verdict { padding: .6rem .9rem; border-left: .3rem solid; border-radius: 4px; background: var(--paper);
  font-size: 1.1rem; font-weight: 600 }
.bold { font-weight: 600 } .dim, .comment { color: var(--faint) } .good { color: var(--good) }
.warning, .number { color: var(--warning) } .bad { color: var(--bad); font-weight: 600 }
.keyword { color: var(--blue) } .builtin { color: var(--purple); font-weight: 600 } .comment { font-style: italic }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)); gap: .8rem;
  margin: 1rem 0; align-items: start }
figure { margin: 0; min-width: 0 }
figure svg, .scroll, .sources, .command { border: 1px solid var(--rule); border-radius: 6px; background: var(--paper) }
figure svg { display: block; width: 100%; max-width: 32rem; height: auto }
figure.wide { display: none; grid-column: 1 / -1; max-width: 56rem } figure.wide svg { max-width: none }
@media (min-width: 44rem) { figure.wide { display: block } figure.wide + figure { display: none } }
.save { font-size: .8rem; color: var(--faint) }
.table { margin: 1rem 0 }
.scroll { width: fit-content; max-width: 100%; overflow-x: auto }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums }
th, td { padding: .28rem .7rem; text-align: left; vertical-align: top; white-space: nowrap }
td { border-top: 1px solid var(--rule) } th { white-space: normal; vertical-align: bottom }
.figure { text-align: right } .prose { min-width: 15rem; white-space: normal; overflow-wrap: anywhere }
details { margin: .4rem 0 } summary { cursor: pointer; padding: .15rem 0 }
pre { margin: 0; padding: .4rem .7rem; font: .78rem/1.45 ui-monospace, Menlo, Consolas, monospace;
  white-space: pre-wrap; overflow-wrap: anywhere }
.command { margin: .8rem 0; font-size: .88rem }
.sources { margin: .6rem 0 1rem; overflow: hidden }
.phase { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr) }
.phase + .phase { border-top: 1px solid var(--rule) } .phase > * + * { border-left: 1px solid var(--rule) }
.phase > div::before { content: attr(data-path); display: none; padding: .2rem .7rem; background: var(--page);
  font-size: .8rem; font-weight: 600; overflow-wrap: anywhere }
.phase:first-child > div::before { display: block }
.annotated { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(34rem, 100%), 1fr)); gap: .8rem }
.annotated > * { min-width: 0 } .annotated p { margin: .3rem .7rem; font-size: .8rem; overflow-wrap: anywhere }
.line { display: grid; grid-template-columns: 2rem minmax(0, 1fr) minmax(0, 32%); font-size: .72rem }
.line small { color: var(--faint); text-align: right } .line pre { padding: 0 .5rem }
.line aside { padding: 0 .4rem; border-left: 1px solid var(--rule); color: var(--warning) }
.line.marked { background: var(--rule) } .marked aside { color: var(--bad); font-weight: 600 }
.steps, .cells { display: flex; flex-wrap: wrap; gap: .2rem } .steps > input { position: absolute; opacity: 0 }
.steps > label, .cells > span { min-width: 2.4rem; padding: .1rem .4rem; border: 1px solid var(--rule);
  border-radius: 4px; background: var(--paper); text-align: center }
.steps > label { cursor: pointer } .steps > section { display: none; order: 1; width: 100% }
.steps > :checked + label + section { display: block } .cells small { display: block; font-size: .65rem }
.steps > :checked + label, .cells > .changed { background: var(--blue); color: var(--paper); font-weight: 600 }
@media (max-width: 44rem) { th, td { padding: .28rem .45rem } .prose { min-width: 9rem }
  .phase { display: block } .phase > * + * { border: 0 }
  .phase > div::before { display: block } .phase pre { white-space: pre; overflow-x: auto } }
@media print { :root { --page: #fff; color-scheme: light; font-size: 12px } nav, .save { display: none }
  figure, tr, .verdict { break-inside: avoid } h2, h3 { break-after: avoid } .scroll { overflow: visible }
  td { white-space: normal } .prose { min-width: 0 } }
)";

/// A link that holds the file that it saves, so that the page needs no script.
std::string save_link(std::string_view text, const std::string& name, std::string_view media,
                      std::string_view content) {
  std::string encoded;
  for (const char c : content) {
    const bool plain = c >= ' ' && c <= '~' && std::string_view("%#&<>\"'").find(c) == std::string_view::npos;
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return fmt::format(R"(<a class="save" download="{}" href="data:{};charset=utf-8,{}">{}</a>)", name, media, encoded,
                     text);
}

std::string figure_html(const std::string& name, const std::string& svg, bool wide) {
  return fmt::format("<figure{}>{}{}</figure>\n", wide ? " class=\"wide\"" : "", svg,
                     save_link("Save as SVG", slug(name) + ".svg", "image/svg+xml", svg));
}

}  // namespace

Page::Page(std::string title, const std::string& subtitle)
    : title_(std::move(title)),
      header_(fmt::format("<h1>{}</h1><p class=\"dim\">{}</p>\n", escape_html(title_), escape_html(subtitle))) {}

void Page::heading(int level, const std::string& text) {
  std::string anchor = slug(text);
  for (int copy = 2; !anchors_.insert(anchor).second; ++copy) anchor = fmt::format("{}-{}", slug(text), copy);
  body_ += fmt::format("<h{0} id=\"{1}\">{2}</h{0}>\n", level, anchor, escape_html(text));
  if (level == 2) contents_ += fmt::format("<a href=\"#{}\">{}</a>", anchor, escape_html(text));
}

void Page::paragraph(const std::string& text, Style style) {
  body_ += fmt::format("<p class=\"{}\">{}</p>\n", class_of(style), escape_html(text));
}

void Page::verdict(const std::string& text, Style style) {
  body_ += fmt::format("<p class=\"verdict {}\">{}</p>\n", class_of(style), escape_html(text));
}

void Page::table(const Table& table) {
  if (table.rows.empty()) return;
  body_ += fmt::format(
      "<div class=\"table\"><div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"{}\">{}</div>{}</div>\n",
      escape_html(table.title), table.html(),
      save_link("Save as Markdown", slug(table.title) + ".md", "text/markdown", table.markdown() + table_notes_));
}

void Page::set_table_notes(const std::vector<std::string>& notes) { table_notes_ = markdown_list(notes); }

void Page::pictures(const std::vector<Picture>& list) {
  if (list.empty()) return;
  body_ += "<div class=\"figures\">\n";
  for (const Picture& figure : list) {
    if (!figure.wide_svg.empty()) body_ += figure_html(figure.name, figure.wide_svg, true);
    body_ += figure_html(figure.name, figure.svg, false);
  }
  body_ += "</div>\n";
}

void Page::command(const std::string& lines) {
  for (const std::string& line : split(lines, '\n'))
    body_ += "<pre class=\"command\">" + escape_html(line) + "</pre>\n";
}

void Page::sources(const SourceSet& set) {
  std::vector<std::string_view> texts(set.size());
  std::ranges::transform(set, texts.begin(), &SourceText::text);
  body_ += "<div class=\"sources\">";
  for (const std::vector<Phase>& row : align_phases(texts)) {
    body_ += "<div class=\"phase\">";
    for (size_t side = 0; side < row.size(); ++side) {
      body_ += fmt::format("<div data-path=\"{}\"><pre>{}</pre></div>", escape_html(set[side].path),
                           highlight(row[side].lines));
    }
    body_ += "</div>\n";
  }
  body_ += "</div>\n";
}

void Page::annotated_sources(const std::vector<std::vector<AnnotatedSource>>& columns) {
  body_ += "<div class=\"annotated\">";
  for (const std::vector<AnnotatedSource>& column : columns) {
    body_ += "<div>";
    for (const AnnotatedSource& file : column) {
      body_ += fmt::format("<div class=\"sources\"><p class=\"bold\">{}</p>", escape_html(file.source.path));
      uint32_t number = 0;
      for (std::string_view rest = file.source.text; !rest.empty();
           rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1)) {
        std::string costs;
        if (const auto found = file.margins.find(++number); found != file.margins.end()) {
          for (const std::string& cost : found->second) costs += "<div>" + escape_html(cost) + "</div>";
        }
        body_ += fmt::format("<div class=\"line{}\"><small>{}</small><pre>{}</pre><aside>{}</aside></div>\n",
                             file.marked.contains(number) ? " marked" : "", number,
                             highlight({rest.substr(0, rest.find('\n'))}), costs);
      }
      body_ += "</div>";
    }
    body_ += "</div>";
  }
  body_ += "</div>\n";
}

void Page::twins(const std::string& kernel, const std::string& remark) {
  const Twins pair = find_twins(kernel);
  fold(remark.empty() ? kernel : kernel + " (" + remark + ")");
  sources({{std::string(pair.cuda.path), std::string(pair.cuda.text)},
           {std::string(pair.glsl.path), std::string(pair.glsl.text)}});
  unfold();
}

void Page::fold(const std::string& summary) { body_ += "<details><summary>" + escape_html(summary) + "</summary>\n"; }
void Page::unfold() { body_ += "</details>\n"; }

void Page::steps(const std::vector<std::string>& html_parts) {
  body_ += "<div class=\"steps\">";
  for (size_t i = 0; i < html_parts.size(); ++i) {
    body_ += fmt::format(R"(<input type="radio" name="step" id="step-{0}"{1}><label for="step-{0}">{0}</label>)", i + 1,
                         i == 0 ? " checked" : "");
    body_ += "<section>" + html_parts[i] + "</section>\n";
  }
  body_ += "</div>\n";
}

std::string Page::finish() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title><style>{}</style></head>
<body><header>{}<nav>{}</nav></header><main>
{}</main></body></html>
)",
                     escape_html(title_), style_sheet, header_, contents_, body_);
}

}  // namespace twinbench::report
