"""The audit equals a calculation in pandas and SciPy from what went into the archive."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path
from shutil import copytree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.outputs import pdf_pages
from tools.testing.signed_cases import SIGNERS, made_up, store
from xcyt.archive.backups.verify import verify
from xcyt.archive.follow_up import FollowUp, Histology
from xcyt.archive.store import Archive
from xcyt.assessment import assess
from xcyt.case import Category, Details
from xcyt.errors import InputError
from xcyt.workflows.audit import Scope, audit, signed_reports

TODAY = date(2025, 1, 20)
CATEGORIES = ["insufficient", "benign", "atypical", "suspicious", "malignant"]


def share(flags):
    count, total = int(flags.sum()), len(flags)
    if not total:
        return {"count": 0, "total": 0, "value": None, "interval": None}
    interval = binomtest(count, total).proportion_ci(method="wilson")
    interval = pytest.approx(tuple(interval), abs=1e-6)
    return {"count": count, "total": total, "value": count / total, "interval": interval}


def reader(table, column):
    answer = table[column].replace("suspicious", "malignant")
    cancers, benign = answer[table.truth == "cancer"], answer[table.truth == "benign"]
    return {
        "cancers_found": share(cancers == "malignant"),
        "cancers_missed": share(cancers == "benign"),
        "benign_cleared": share(benign == "benign"),
        "false_alarms": share(benign == "malignant"),
    }


def as_table(made):
    table = pd.DataFrame(map(vars, made))
    for column in ("category", "amended", "call", "blind", "imaging", "histology"):
        table[column] = [str(getattr(each, column) or "none") for each in made]
    for column in ("signed", "taken", "received"):
        table[column] = pd.to_datetime(table[column])
    truths = {"benign": "benign", "in situ": "cancer", "invasive": "cancer"}
    table["truth"] = table.histology.map(truths).mask(table.clinically_benign, "benign")
    table["days"] = (table.signed - table.received.fillna(table.taken)).dt.days
    table["discrepant"] = ((table.category == "benign") & (table.truth == "cancer")) | (
        table.category.isin(CATEGORIES[3:]) & (table.truth == "benign")
    )
    grave = table.category.isin(CATEGORIES[2:]) | table.amended.isin(CATEGORIES[2:])
    old = (pd.Timestamp(TODAY) - table.signed).dt.days > 60
    unknown = (table.histology == "none") & ~table.clinically_benign
    table["overdue"] = (grave | (table.imaging == "4")) & old & unknown
    return table[~table["sample"]]


def expected(within):
    table = within[~within.voided]
    breast, days = table[~table.node], table.days.dropna()
    known = breast.dropna(subset="truth")
    sufficient = known[known.category != "insufficient"]
    called = breast[breast.call != "none"]
    definite = called[(called.call != "indeterminate") & (called.category != "insufficient")]
    blind = called[called.blind != "none"]

    def accuracy(least):
        positive = sufficient.category.map(CATEGORIES.index) >= CATEGORIES.index(least)
        cancer = sufficient.truth == "cancer"
        return {
            "sensitivity": share(positive[cancer]),
            "specificity": share(~positive[~cancer]),
            "positive_predictive_value": share(cancer[positive]),
            "negative_predictive_value": share(~cancer[~positive]),
        }

    def groups(keys):
        return {
            name: {
                "reports": len(group),
                "categories": {c: (group[~group.node].category == c).sum() for c in CATEGORIES},
                "discrepancies": group.discrepant.sum(),
                "overdue": group.overdue.sum(),
                "median_days": group.days.median(),
            }
            for name, group in table.groupby(keys)
        }

    return {
        "reports": len(table),
        "lymph_nodes": table.node.sum(),
        "voided": within.voided.sum(),
        "amended": (table.amended != "none").sum(),
        "category_changed": ((table.amended != "none") & (table.amended != table.category)).sum(),
        "categories": {
            name: {
                "share": share(breast.category == name),
                "risk": share(known.truth[known.category == name] == "cancer"),
                "least_risk": share(breast.truth[breast.category == name] == "cancer"),
                "uncertain": (breast.histology[breast.category == name] == "uncertain").sum(),
            }
            for name in CATEGORIES
        },
        "accuracy": {least: accuracy(least) for least in CATEGORIES[2:]},
        "turnaround": {
            "cases": len(days),
            "median_days": days.median(),
            "ninetieth_percentile_days": np.percentile(days, 90, method="inverted_cdf"),
            "longest_days": days.max(),
            "within_3_days": share(days <= 3),
            "within_7_days": share(days <= 7),
        },
        "discrepancies": sorted(table.accession[table.discrepant]),
        "overdue": sorted(table.accession[table.overdue]),
        "computer": {
            "calls": pd.crosstab(breast.category, breast.call)
            .reindex(columns=["benign", "indeterminate", "malignant", "none"], fill_value=0)
            .to_dict("index"),
            "disagreements": share(
                definite.category.replace("suspicious", "malignant") != definite.call
            ),
            "clinician": reader(called, "category"),
            "computer": reader(called, "call"),
        },
        "blind_reads": {
            "changed": share(blind.blind != blind.category),
            "blind": reader(blind, "blind"),
            "signed": reader(blind, "category"),
            "computer": reader(blind, "call"),
        },
        "by_signer": groups(table.signer),
        "by_period": groups(table.signed.dt.to_period("Q").dt.strftime("%Y Q%q")),
    }


def test_a_laboratory_of_2000_cases(archive):
    store(archive, made := made_up(2000))
    table, reports = as_table(made), signed_reports(archive)
    some = table.signed.between("2023-04-01", "2024-03-31") & (table.signer == SIGNERS[1])
    narrow = Scope(start=date(2023, 4, 1), end=date(2024, 3, 31), signer=SIGNERS[1].upper())
    for scope, rows in ((Scope(), table), (narrow, table[some])):
        found = audit(reports, scope, TODAY).summary()
        del found["scope"], found["made_on"]
        for figures in found["categories"].values():
            del figures["published_risk"]
        for name in ("discrepancies", "overdue"):
            found[name] = sorted(each["accession"] for each in found[name])
            assert found[name]
        assert found == expected(rows)


def test_it_counts_what_was_first_signed_and_no_reference_or_draft(archive, draft, sign):
    case = draft(accession="A1")
    archive.record_blind_read(case.id, Category.ATYPICAL, assess(case))
    sign(case, Category.BENIGN)
    archive.set_follow_up(case.id, FollowUp(histology=Histology.INVASIVE))
    archive.amend(case.id, "The core shows cancer")
    sign(archive.load(case.id).case, Category.MALIGNANT)
    archive.amend(case.id, "Not signed yet")
    for old in (draft(patient_id=""), draft(patient_id="")):
        archive.set_follow_up(old.id, FollowUp(histology=Histology.BENIGN))
    archive.save(old, reference := replace(old, details=Details(patient_id="R1")))
    sign(reference)
    (report,) = reports = signed_reports(archive)
    assert report.blind is Category.ATYPICAL
    found = audit(reports, Scope(signer=archive.database.account))
    (listed,) = found.discrepancies
    assert (listed.accession, listed.category, listed.standing) == ("A1", "benign", "malignant")
    assert vars(found.accuracy[Category.ATYPICAL].sensitivity) == {"count": 0, "total": 1}
    with pytest.raises(InputError, match="No report was signed by"):
        audit(reports, Scope(signer="Nobody"))


def test_the_command_prints_the_same_figures_as_text_json_and_a_page(cli, tmp_path):
    with Archive() as archive:
        assert "No report was signed" in cli("cases", "audit").out
        assert json.loads(cli("cases", "audit", "--json").out)["turnaround"]["median_days"] is None
        store(archive, made_up(150))
        assert not verify(archive).faults
    found = json.loads(cli("cases", "audit", "--json", "--from", "2023-07-01").out)
    text = cli("cases", "audit", "--from", "2023-07-01", "-o", tmp_path / "audit.pdf").out
    page = " ".join(pdf_pages(tmp_path / "audit.pdf"))
    risk = found["categories"]["atypical"]["risk"]
    for words in ("from 1 Jul 2023", f"{risk['count']} of {risk['total']}", "20% (17 to 23)"):
        assert words in text
        assert words in page
    assert found["overdue"][0]["accession"] in page
    assert "Testpatient" not in text + page + str(found)
    assert "YYYY-MM-DD" in cli("cases", "audit", "--to", "3/4/2024").err
    assert "before it begins" in cli("cases", "audit", "--from=2024-02-01", "--to=2024-01-01").err


def test_a_report_that_release_0_1_0_signed_is_audited_with_its_call(home):
    copytree(Path(__file__).parent / "formats" / "1" / "home", home)
    with Archive() as archive:
        reports = signed_reports(archive)
        first = [archive.signed_version(each.case_id, 1)[1] for each in reports]
    assert any(each.call for each in reports)
    assert [(each.category, each.call) for each in reports] == [
        (each.category, each.assessment.diagnosis and each.assessment.diagnosis.call)
        for each in first
    ]
