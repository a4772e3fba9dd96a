"""Made-up HL7 orders, as a hospital's system would send them."""

from itertools import count

_control_ids = count(1)


def segment(name: str, **fields: str) -> str:
    """A segment from fields that are named by their numbers, as in `f3="C24-1"`."""
    numbered = {int(key[1:]): value for key, value in fields.items()}
    first = 2 if name == "MSH" else 1
    return "|".join([name, *(numbered.get(n, "") for n in range(first, max(numbered) + 1))])


def order(
    accession: str = "C24-1",
    *,
    control: str = "NW",
    placer: str | None = None,
    patient: str = "H100^^^GENERAL^MR",
    name: str = "Testpatient^Ada",
    born: str = "19700203",
    sent: str = "20240304101500",
    history: str = "Lump for two months",
    source: str = "^^^Breast^L",
    character_set: str = "",
) -> str:
    """An ORM^O01 of version 2.3, with a control ID of its own and a carriage return at its end."""
    placer = f"P-{accession}^WARD" if placer is None else placer
    doctor = "D7^Testsurgeon^Bo^^^Dr"
    segments = [
        segment(
            "MSH",
            f2="^~\\&",
            f3="WARDS",
            f4="GENERAL",
            f5="CYTOLOGY",
            f6="LAB",
            f7=sent,
            f9="ORM^O01",
            f10=f"M{next(_control_ids)}",
            f11="P",
            f12="2.3",
            f18=character_set,
        ),
        segment("PID", f1="1", f3=patient, f5=name, f7=born, f8="F"),
        segment("PV1", f1="1", f2="O", f19="V55^^^GENERAL"),
        segment("ORC", f1=control, f2=placer, f3=accession, f12=doctor),
        segment(
            "OBR",
            f1="1",
            f2=placer,
            f3=accession,
            f4="FNAB^Breast FNA^L",
            f7="202403040930",
            f13=history,
            f14="20240304",
            f15=source,
            f16=doctor,
        ),
    ]
    return "".join(f"{each}\r" for each in segments)
