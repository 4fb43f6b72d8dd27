"""Text files in the encodings that office programs write."""

import json

import pytest

import casecast
from casecast.log.event_log import ACTIVITY
from tests.log.samples import csv_text, noted, xes_text


def export(activities, line_end="\n"):
    rows = (f"K{at // 4};{it};2024-01-08 10:{at % 60:02}" for at, it in enumerate(activities * 40))
    return line_end.join(["case;activity;time", *rows, ""])


@pytest.mark.parametrize(
    ("charset", "activities"),
    [
        ("cp1252", "Eingang geprüft;Rückfrage;Bezahlt"),
        ("cp1252", "Demande reçue;Vérification;Clôture"),
        ("cp1252", "Attività aperta;Verifica;Già chiusa"),
        ("cp1252", "Refund over £50;Customer didn\u2019t reply;Closed"),
        ("cp1250", "Założenie sprawy;Wysyłka;Zakończenie"),
        ("iso8859-2", "Žádost přijata;Posouzení;Schválení"),
        ("cp1251", "Заявка принята;Согласование;Закрыта"),
        ("koi8-r", "Заявка принята;Согласование;Закрыта"),
        ("cp1253", "Υποβολή αίτησης;Έγκριση;Ολοκλήρωση"),
        ("cp1254", "Sipariş alındı;Doğrulama;Gönderildi"),  # noqa: RUF001
        ("gbk", "创建订单;经理审批;发货"),
        ("cp932", "注文受付;在庫の確認;発送済み"),
        ("cp949", "주문 접수;결제 확인;배송"),
        *((it, "Zoë;Заявка;发货") for it in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_the_encoding_is_recognised(charset, activities, read):
    names = activities.split(";")
    assert set(read(export(names).encode(charset)).events[ACTIVITY]) == set(names)


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_the_first_accent_may_come_late(line_end, read):
    text = export(["Check"] * 300, line_end) + "K0;Заявка принята;2024-01-09 10:00"
    for charset in "cp1251", "utf-8":
        assert "Заявка принята" in read(text.encode(charset)).events[ACTIVITY]


@pytest.mark.parametrize("others", [["Prüfung", "Größe"], ["Check", "Pay"]])
def test_one_bad_byte_garbles_nothing_else(others, read):
    data = (export(others) + "K0;Zoë;2024-01-09 10:00\n").encode()
    log = read(data + b"K0;Caf\xe9;2024-01-09 11:00\n")
    assert set(log.events[ACTIVITY]) == {*others, "Zoë", "Caf\ufffd"}
    noted(log, "1 character", "line 83")


def test_a_charset_overrules_the_guess(read, save, claims, fast_model):
    table = claims.with_columns(note=claims["case"] + " Größe")
    as_json = json.dumps(table.to_dicts(), default=str, ensure_ascii=False)
    for text in csv_text(table), as_json, xes_text(table):
        assert read(text.encode("cp850"), charset="cp850").events["note"][0].endswith(" Größe")
    path = save(csv_text(claims).encode("cp500"))
    assert len(fast_model.read(path, charset="cp500")) == len(claims)


def test_a_wrong_charset_is_refused(refused):
    data = export(["Заявка", "Оплата"]).encode("cp1251")
    refused(data, "outside utf-8", "line 2", "--charset", charset="utf-8")
    for name in "klingon", "hex":
        with pytest.raises(casecast.InputError, match=f'no charset "{name}"'):
            casecast.read_log("any.csv", charset=name)
