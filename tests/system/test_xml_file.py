import pytest

from optplan import InputError
from optplan.system.xml_file import MAX_DEPTH, MAX_ELEMENTS, MAX_XML_BYTES, read_xml


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.xml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_xml(str(tmp_path / "a.xml"))

    return read


@pytest.mark.parametrize(
    "content",
    [
        "<a>ü &amp; b</a>",
        "<a>ü &amp; b</a>".encode("utf-8-sig"),
        "<a>ü &amp; b</a>".encode("utf-16"),
        '<?xml version="1.0" encoding="ISO-8859-1"?>\r\n<a>ü &amp; b</a>\r\n'.encode("latin-1"),
        '<?xml-stylesheet href="a.xsl"?><!DOCTYPE a><!-- c --><a>&#252;<!-- d --> <![CDATA[&]]> b</a>',
    ],
)
def test_every_spelling_gives_the_same_text(read, content):
    assert read(content).text == "ü & b"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "the file is empty"),
        ("<a>\n<b></a>", "line 2, column 6: not valid XML: mismatched tag"),
        ("<a><b>", "not valid XML: no element found"),
        ('{"plan": 1}', "line 1, column 1: not valid XML"),
        ("<a>&b;</a>", "undefined entity"),
        ('<!DOCTYPE a [<!ENTITY b "x"><!ENTITY c "&b;&b;">]><a>&c;</a>', "entities and external references"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "other.xml">]><a>&b;</a>', "entities and external references"),
        ('<!DOCTYPE a SYSTEM "other.dtd"><a/>', "entities and external references"),
        ('<a xmlns:xi="x"><xi:include href="other.xml"/></a>', "included files are not read"),
        ('<?xml version="1.0" encoding="nothing"?><a/>', "save it as UTF-8"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><a/>', "save it as UTF-8"),
        pytest.param("<a>" * 100_000, f"deeper than the limit of {MAX_DEPTH}", id="deep"),
        pytest.param("<a>" + "<b/>" * MAX_ELEMENTS, "more elements than the limit of 200,000", id="wide"),
        pytest.param(" " * (MAX_XML_BYTES + 1), "larger than the limit of 8 MiB", id="large"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"a\.xml: .*{cause}"):
        read(content)


def test_nesting_up_to_the_limit_is_read(read):
    assert len(list(read("<a>" * MAX_DEPTH + "</a>" * MAX_DEPTH).iter())) == MAX_DEPTH
