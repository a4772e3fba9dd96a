"""What is read from an order, whichever way its sender writes it."""

from datetime import date

import hl7 as python_hl7
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.testing.orders import order, segment
from xcyt.case import Details, Sex, Specimen
from xcyt.errors import InputError
from xcyt.workflows.exchange import hl7
from xcyt.workflows.exchange.order_message import orders_in

OML = "MSH|^~\\&|WARDS||||20240304||OML^{}|1|P|2.5.1\rPID|1||H100||Testpatient^Ada\r"


def read(data):
    data = data.encode() if isinstance(data, str) else data
    found = [each for message in hl7.messages(data) for each in orders_in(hl7.segments(message))]
    for each in found:
        if isinstance(each, InputError):
            raise each
    return found


def test_an_order_fills_the_request():
    (found,) = read(order())
    assert found.details == Details(
        patient_id="H100",
        patient_name="Testpatient, Ada",
        birth_date=date(1970, 2, 3),
        sex=Sex.FEMALE,
        accession="C24-1",
        order_number="P-C24-1",
        requester="Dr Bo Testsurgeon",
        side="Left",
        taken_on=date(2024, 3, 4),
        received_on=date(2024, 3, 4),
        history="Lump for two months",
    )


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: text.replace("\r", "\n").encode(),
        lambda text: text.replace("\r", "\r\n\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: b"\v" + text.replace("\rMSH", "\r\x1c\r\vMSH").encode() + b"\x1c\r",
        lambda text: f"\v{text}\x1c\r".encode(),
        lambda text: f"FHS|^~\\&|A\rBHS|^~\\&|A\r{text}BTS|2\rFTS|1\r".encode(),
        lambda text: f"\vBHS|^~\\&\r{text}BTS\r\x1c\r".encode(),
        lambda text: text.translate(str.maketrans("|^~\\&", "!@#$%")).encode(),
        lambda text: text.replace("^~\\&", "^~\\&#").replace("|2.3", "|2.8.2").encode(),
        lambda text: text.replace("ORM^O01", "ORM").replace("|2.3", "|2.1").encode(),
        lambda text: text.replace("\rORC", "\rZXY|1|a^b\rORC").encode(),
        *(
            lambda text, name=name: text.encode(name)
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
    ],
)
def test_the_wrapping_changes_nothing(wrap):
    text = order("A1", name="Testpatiënt^Zoë") + order("A2", patient="H200")
    expected = [each.details for each in read(text)]
    assert [each.accession for each in expected] == ["A1", "A2"]
    assert [each.details for each in read(wrap(text))] == expected


@pytest.mark.parametrize(
    ("declared", "encoding", "name"),
    [
        ("8859/1", "latin-1", "Tëstpätient"),
        ("8859/2", "iso8859_2", "Tęstpącjent"),
        ("8859/5", "iso8859_5", "Тест"),
        ("8859/7", "iso8859_7", "Δοκιμή"),
        ("UNICODE UTF-8", "utf-8", "测试𠮷"),
        ("UTF8", "utf-8", "Tëst"),
        ("ISO-8859-9", "iso8859_9", "Teşt"),
        ("windows-1250", "cp1250", "Těšt"),
        # The second bytes of these letters are those of | and \.
        ("BIG-5", "big5", "會許"),
        ("GB 18030-2000", "gb18030", "億乗"),
        ("KS X 1001", "euc_kr", "시험"),
        ("~ISO IR87", "iso2022_jp", "試験万"),
    ],
)
def test_the_character_set_is_the_one_declared(declared, encoding, name):
    (found,) = read(order(name=f"{name}^Ada", character_set=declared).encode(encoding))
    assert found.details.patient_name == f"{name}, Ada"


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        (r"a\F\b\S\c\T\d\R\e\E\f", "a|b^c&d~e\\f"),
        (r"\E\F\E\.", "\\F\\."),
        (r"one\.br\two\X0D0A\three\X0D\\X0A\four", "one\ntwo\nthree\nfour"),
        (r"\H\urgent\N\ \XC3A9\ \XC3\\XA9\ \XE9\.", "urgent é é é."),
        (r"see C:\scans\new & old, 2^3", r"see C:\scans\new & old, 2^3"),
        ("a line\nthat goes on", "a line\nthat goes on"),
    ],
)
def test_escapes(sent, meant):
    assert read(order(history=sent))[0].details.history == meant


TEXT = st.lists(
    st.sampled_from([*'|^~\\&"#', "\\F\\", "\\.br\\", "\\X41\\", "MSH|^~\\&", " ", "é", "𠮷"])
    | st.characters(categories=["L", "N", "P", "S"]),
    max_size=40,
).map(lambda parts: f"<{''.join(parts)}>")


@settings(max_examples=200)
@given(TEXT, st.sampled_from(["utf-8", "utf-16", "gb18030"]))
def test_text_that_another_library_escapes_is_read_back(text, encoding):
    declared = "GB 18030-2000" if encoding == "gb18030" else "UNICODE UTF-8"
    # python-hl7 would write other letters as hexadecimal code points, which is not the standard.
    escape = python_hl7.parse(order()).escape
    sent = "".join(escape(letter) if letter.isascii() else letter for letter in text)
    data = order(history=sent, character_set=declared).encode(encoding)
    if encoding != "utf-16" or "\ufffd" not in text:
        assert read(data)[0].details.history == text


@settings(max_examples=300)
@given(sound=st.just(order()), data=st.data())
def test_a_mangled_message_is_read_or_refused_and_never_crashes(sound, data):
    message = bytearray(sound.encode())
    for _ in range(data.draw(st.integers(1, 6))):
        at = data.draw(st.integers(0, len(message)))
        noise = st.sampled_from([b"", b"|", b"^", b"\r", b"\\", b"\v", b"\xff", b"\0", b"\rSPM|"])
        message[at : at + data.draw(st.integers(0, 9))] = data.draw(noise)
    try:
        assert all(each.details.accession for each in read(bytes(message)))
    except InputError:
        return


def test_each_order_of_a_message_keeps_its_own_specimen():
    left = segment("SPM", f1="1", f2="S1^WARD", f8="^Left breast", f17="20240301")
    node = segment("SPM", f1="2", f2="^S2", f8="^Axillary lymph node", f9="R")
    first, second = "ORC|NW|P1\rOBR|1|P1\rNTE|1||Firm", "ORC|NW|P2\rOBR|2|P2"
    after = OML.format("O21") + "\r".join([first, left, second, node])
    before = OML.format("O33") + "\r".join([left, first, node, second])
    for text in (after, before):
        found = [each.details for each in read(text)]
        assert [(d.accession, d.side, d.specimen, d.history, d.taken_on) for d in found] == [
            ("S1", "Left", Specimen.BREAST, "Firm", date(2024, 3, 1)),
            ("S2", "Right", Specimen.AXILLARY_NODE, "", None),
        ]


@pytest.mark.parametrize(
    "prior",
    [
        "ORC|PR|OLD\rOBR|1|OLD",
        "SGH|1\rORC|NW|OLD\rOBR|1|OLD",
        segment("OBR", f1="2", f2="OLD", f25="F"),
    ],
)
def test_an_earlier_result_is_no_order(prior):
    (found,) = read(OML.format("O21") + f"ORC|NW|P1\rOBR|1|P1\r{prior}\rOBX|1|ST|X||Malignant")
    assert (found.placer, found.details.history) == ("P1", "")


@pytest.mark.parametrize(
    ("source", "side", "specimen", "site"),
    [
        ("^^^&Right axillary tail", "Right", Specimen.BREAST, "Right axillary tail"),
        ("^^^&Axilla^L", "Left", Specimen.AXILLARY_NODE, "Axilla"),
        ("^^^&Left and right breast", "", Specimen.BREAST, "Left and right breast"),
        ("^^^&Breast, near the neck", "", Specimen.BREAST, "Breast, near the neck"),
        ("^^^&Breast, 2 o'clock", "", Specimen.BREAST, "Breast, 2 o'clock"),
    ],
)
def test_the_side_comes_from_the_specimen_and_never_from_the_history(source, side, specimen, site):
    details = read(order(source=source, history="Right mastectomy, 2 nodes, liver"))[0].details
    assert (details.side, details.specimen, details.site) == (side, specimen, site)


def test_the_record_number_is_preferred_and_part_of_a_birth_date_is_none():
    (found,) = read(order(patient="999^^^^SS~N5^^^^NH~H100^^^^MR", born="1970"))
    assert (found.details.patient_id, found.details.birth_date) == ("H100", None)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (order().replace("ORM^O01", "ADT^A01"), "type ADT"),
        (order().partition("ORC")[0], "no order"),
        (order("", placer=""), "no order number"),
        (order(born="19701403"), "PID-7"),
        (order(control="HD"), "on hold"),
        (order(source="^^^&Thyroid^L"), "not of the breast"),
        (order(source="^^^&Cervical lymph node"), "not of the breast"),
        (order(source="").replace("Breast FNA", "Parotid FNA"), "not of the breast"),
        (order() + "PID|2||H200\r", "more than one patient"),
        ("\v" + order()[:-30], "cut short"),
        ("BHS|^~\\&\r" + order()[:-30], "cut short"),
        (order(name="Tëst", character_set="UNICODE UTF-8").encode("latin-1"), "character set"),
        (order(name="Tëst", character_set="KLINGON"), "not known"),
        (order(history="a" * 20_001), "at most 20,000"),
        (order() + "ORC|NW|1\r" * 100, "more than 100"),
        (order() + "NTE" + "|" * 100_000, "more than 100,000"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_bad_message_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)
