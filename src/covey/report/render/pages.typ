#let report = json("report.json")
#let (ink, soft, rule, wash, accent) = ("#1f2933", "#52606d", "#d5d9de", "#f2f6fa", "#0b5c8e").map(rgb)

#set document(title: report.title, date: none)
#set page(paper: "a4", margin: (x: 65pt, y: 56pt), numbering: "1")
#set text(font: "Libertinus Serif", size: 11pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.6em, spacing: 1em)
#show heading.where(level: 1): set text(size: 15pt, fill: accent)
#show heading: set block(above: 1.6em, below: 0.9em)
#show raw: set text(size: 7.4pt)

// A word too long for its line or cell may break anywhere.
#let breakable(longest, body) = {
  show regex("\S{" + str(longest) + ",}"): word => word.text.clusters().map(box).join()
  body
}
#let caption(words) = text(size: 9.5pt, fill: soft, words)

#let card(item) = block(breakable: false, stroke: (left: 2.5pt + rgb(item.color)), inset: (left: 8pt, y: 1.5pt), {
  set text(size: 9.5pt)
  set par(leading: 0.45em)
  show: breakable.with(40)
  (strong(text(size: 10.5pt, item.title)), text(fill: soft, item.detail), ..item.lines).join(linebreak())
})

#let tabular(part) = {
  let cell(words, x, y) = {
    if x == 0 and y < part.colors.len() {
      box(circle(radius: 2.8pt, fill: rgb(part.colors.at(y))))
      h(4pt)
    }
    if y in part.marked { strong(words) } else { words }
  }
  block(breakable: not part.short, above: 1.4em, below: 1.4em, {
    block(sticky: true, below: 0.6em, caption(part.caption))
    set text(size: 9.5pt, number-width: "tabular")
    show: breakable.with(21)
    table(
      columns: part.widths.map(width => width * 1pt),
      align: (x, y) => (if part.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
      inset: (x: 5pt, y: 3.6pt),
      stroke: (x, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.4pt + rule }),
      fill: (x, y) => if part.shades.len() > 0 and part.shades.at(y).at(x) != "" {
        rgb(part.shades.at(y).at(x))
      } else if y - 1 in part.marked { wash },
      table.header(..part.header.map(strong)),
      ..for (y, row) in part.rows.enumerate() {
        row.enumerate().map(((x, words)) => table.cell(breakable: false, cell(words, x, y)))
      },
    )
    if part.note != "" { block(above: 0.6em, caption(part.note)) }
  })
}

#breakable(36, text(size: 22pt, weight: "bold", report.title))

#block(above: 1em, below: 1.5em, text(fill: soft, report.subtitle))

#for (at, part) in report.blocks.enumerate() {
  if part.kind == "Heading" {
    if part.new_page { pagebreak(weak: true) }
    heading(level: part.level, part.text)
  } else if part.kind == "Paragraph" {
    show: breakable.with(70)
    if part.role == "finding" {
      let look = (fill: wash, stroke: (left: 2.5pt + accent), inset: (x: 11pt, y: 7pt))
      block(..look, width: 100%, above: 0pt, below: 0pt, part.text)
    } else if part.role == "warning" {
      let look = (fill: rgb("#fdf4e3"), stroke: (left: 2.5pt + rgb("#b76e00")), inset: (x: 11pt, y: 7pt))
      block(..look, width: 100%, above: 0pt, below: 6pt, part.text)
    } else if part.role == "note" {
      block(above: 1em, caption(part.text))
    } else {
      let next = report.blocks.at(at + 1, default: part).kind
      block(above: 1em, sticky: next in ("Tabular", "Code"), part.text)
    }
  } else if part.kind == "Bullets" {
    breakable(70, list(..part.items, spacing: 0.8em))
  } else if part.kind == "Cards" {
    block(above: 1.3em, grid(columns: (1fr, 1fr), column-gutter: 12pt, row-gutter: 10pt, ..part.items.map(card)))
  } else if part.kind == "Code" {
    let code = raw(part.text, block: true, lang: part.language)
    block(fill: wash, inset: 7pt, width: 100%, breakable: part.text.len() > 2000, code)
  } else if part.kind == "Picture" {
    block(breakable: false, above: 1.4em, below: 1.4em, {
      align(center, image(part.file, width: 94%, alt: part.caption))
      block(above: 0.5em, caption(part.caption))
    })
  } else {
    tabular(part)
  }
}
