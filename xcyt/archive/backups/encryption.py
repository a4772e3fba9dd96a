"""Encrypts backups in the age format, so that the `age` program can open them too.

A backup is encrypted to a public key. The computer that makes it needs no secret, and keeps none.
"""

import os
from pathlib import Path
from typing import Any

import pyrage

from xcyt.archive.errors import KeyNeededError
from xcyt.errors import InputError

_MAGIC = b"age-encryption.org/"
_SECRET = "AGE-SECRET-KEY-"


def new_key(path: Path) -> str:
    """Write a new secret key to a file that does not exist yet, and return its public key."""
    secret = pyrage.x25519.Identity.generate()
    try:
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"# public key: {secret.to_public()}\n{secret}\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return str(secret.to_public())


def recipient(public_key: str) -> Any:
    try:
        return pyrage.x25519.Recipient.from_str(public_key.strip())
    except pyrage.RecipientError:
        raise InputError(
            "That is not a public key. One begins with age1, and `xcyt cases new-key` prints it"
        ) from None


def encrypt(plain: Path, target: Path, public_key: str) -> None:
    with plain.open("rb") as source, target.open("wb") as encrypted:
        try:
            pyrage.encrypt_io(source, encrypted, [recipient(public_key)])
        except pyrage.EncryptError as error:
            raise OSError(str(error)) from error


def is_encrypted(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def decrypt(path: Path, plain: Path, key_file: Path | None) -> None:
    if key_file is None:
        raise KeyNeededError(f"{path}: this backup is encrypted. Give its key's file with --key")
    try:
        with key_file.open("rb") as file:
            lines = file.read(100_000).decode(errors="replace").split()
        keys = [pyrage.x25519.Identity.from_str(each) for each in lines if each.startswith(_SECRET)]
    except OSError as error:
        raise InputError(f"{key_file}: {error.strerror}") from error
    except pyrage.IdentityError:
        keys = []
    if not keys:
        raise InputError(f"{key_file}: it holds no secret key")
    with path.open("rb") as source, plain.open("wb") as target:
        try:
            pyrage.decrypt_io(source, target, keys)
        except (pyrage.DecryptError, OSError) as error:
            raise InputError(f"{path}: it is damaged, or is not for this key ({error})") from None
