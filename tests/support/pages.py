"""Questions about a page in a browser."""

import base64
from xml.etree import ElementTree


def chart_texts(page):
    sources = page.evaluate("[...document.images].map(image => image.src)")
    drawings = [ElementTree.fromstring(base64.b64decode(source.partition(",")[2])) for source in sources]
    return {"".join(text.itertext()) for drawing in drawings for text in drawing.iterfind(".//{*}text")}


def cut_tables(page):
    """The first words of each table that is too wide to be seen whole."""
    return page.eval_on_selector_all(
        ".scroll",
        "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 40))",
    )


def answers(page):
    """The text under each question that opens a page about a search."""
    blocks = page.locator(".answers > div").all_inner_texts()
    return {question: " ".join(text.split()) for question, text in (block.split("\n", 1) for block in blocks)}
