import json
from base64 import b64decode
from io import BytesIO

import hl7
import pytest
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message

from tests.outputs import pdf_pages
from tools.testing.orders import order
from xcyt.archive.store import Archive
from xcyt.case import Category


@pytest.fixture
def take(cli, tmp_path):
    def run(text):
        (file := tmp_path / "order.hl7").write_bytes(text.encode())
        return cli("cases", "orders", file)

    return run


def sign():
    with Archive() as archive:
        stored = archive.load(archive.search()[0])
        archive.sign(stored.case, category=Category.BENIGN, model=stored.model, signer="Tester")


def test_orders_says_what_became_of_each(cli, take, tmp_path):
    assert take(order()).out.split()[1:] == ["C24-1", "new", "draft"]
    mixed = take(order() + order(patient="H2", name="\x1b[31m"))
    assert (mixed.code, "already here" in mixed.out, "another patient" in mixed.err) == (
        1,
        True,
        True,
    )
    assert take(order("C2", born="x")).code == 2
    junk = take("Dear colleague")
    assert (junk.code, "order.hl7: it is not HL7" in junk.err) == (2, True)
    assert len(json.loads(cli("cases", "list", "--json").out)) == 1

    first, second = (line.split()[0] for line in cli("cases", "set-aside").out.splitlines())
    assert cli("cases", "set-aside", first, "--again").code == 2
    cli("cases", "set-aside", first, "-o", tmp_path / "saved.hl7", "--dismiss")
    assert (tmp_path / "saved.hl7").read_bytes().startswith(b"MSH|")
    assert cli("cases", "set-aside").out.split()[0] == second


def test_hl7_writes_a_valid_result_with_the_printed_report(cli, take, tmp_path):
    take(order())
    assert "not signed" in cli("cases", "hl7", "C24-1", "-o", tmp_path / "out.hl7").err
    sign()
    assert cli("cases", "hl7", "C24-1", "-o", tmp_path / "out.hl7").code == 0
    text = (tmp_path / "out.hl7").read_bytes().decode()
    data = str(hl7.parse(text).segments("OBX")[-1][5][0][4])
    assert "Testpatient" in pdf_pages(BytesIO(b64decode(data, validate=True)))[0]
    parse_message(text).validate()
    # Strictly, hl7apy takes the data for a string of at most 199 letters, whatever OBX-2 says.
    parse_message(text.replace(data, data[:196]), VALIDATION_LEVEL.STRICT).validate()


def test_the_folders_are_served_from_the_shell(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("xcyt.workflows.exchange.inbox.QUIET_SECONDS", 0.01)
    monkeypatch.setattr("xcyt.workflows.exchange.watch.ROUND_SECONDS", 0.02)
    (orders := tmp_path / "in").mkdir(), (results := tmp_path / "out").mkdir()
    (orders / "1.hl7").write_bytes(order().encode())
    assert "a folder each" in cli("cases", "exchange", "--orders", orders, "--results", orders).err
    assert "new draft" in cli("cases", "exchange", "--orders", orders, "--results", results).out
    sign()
    assert "final result sent" in cli("cases", "exchange").out
    assert "final result sent" in cli("cases", "send", "C24-1").out
    assert "addendum result sent" in cli("cases", "addendum", "C24-1", "Later").out
    results.rename(away := tmp_path / "away")
    assert "stays in the queue" in cli("cases", "void", "C24-1", "--reason", "Wrong slide").err
    assert cli("cases", "exchange").code == 1
    away.rename(results)
    assert cli("cases", "exchange").code == 0
    files = sorted(results.iterdir())
    assert [str(hl7.parse(each.read_bytes()).segment("OBR")[25]) for each in files] == [*"FFCX"]
    cli("cases", "exchange", "--off")
    assert "give the folders" in cli("cases", "exchange").err
