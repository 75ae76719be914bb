import unicodedata

import pytest

from satchel.index.terms import common_prefix, flattened, terms, words_of


@pytest.mark.parametrize(
    ("task", "code"),
    [
        ("скидка", "скидки"),
        ("заказе", "ЗАКАЗА"),
        ("расчет", "Расчёт"),
        ("скидки", "ПолучитьСкидку"),
        ("运费", "计算订单的运费。"),
        ("送料が", "送料を計算する"),
        ("배송비가", "배송비를"),
        ("API", "调用ＡＰＩ"),
        ("ガイド", unicodedata.normalize("NFD", "ガイド")),
        ("größe", "GrößeÄndern"),
        ("कीमत", "कुल कीमत।"),
    ],
)
def test_a_word_matches_its_other_forms(task, code):
    assert set(terms(task)) & set(terms(code))


def test_common_russian_words_are_no_terms():
    assert terms("если это не для") == []


def test_a_plain_search_finds_a_cyrillic_term():
    [term] = terms("расчеты")
    assert common_prefix(term) in flattened("# Расчёт")


def test_a_name_splits_alike_whatever_stands_beside_it():
    assert words_of("parseHTTPHeader2") == words_of("«parseHTTPHeader2»")
