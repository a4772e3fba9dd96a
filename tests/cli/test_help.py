"""`--help` and the manual name the same commands and options."""

import re
from functools import cache

import pytest

from tests.manual import PAGES, matches

GROUPS = ("cases", "profiles", "study", "users")


@pytest.mark.parametrize("group", [(), *zip(GROUPS)], ids=" ".join)
def test_no_summary_of_a_command_is_cut_short(cli, group):
    commands = cli(*group, "--help").out.partition("Commands:\n")[2].splitlines()
    assert commands
    assert [line for line in commands if line.endswith("...")] == []


def test_every_command_and_option_in_the_manual_exists(cli):
    helped = cache(lambda *command: cli(*command, "--help"))
    lines = [line for page in PAGES for line in matches(r"(?:^ +|`|/)xcyt ([a-z][^`\n]*)", page)]
    assert len(lines) > 100
    for words in map(str.split, lines):
        run = helped(*words[: 1 + (words[0] in GROUPS)])
        options = re.findall(r"--[\w-]+", " ".join(words))
        assert run.code == 0, words
        assert set(options) <= set(re.findall(r"--[\w-]+", run.out)), words
