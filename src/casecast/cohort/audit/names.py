"""What the name of a column says about it, in the main languages of business software."""

import re
import unicodedata

# Matched as whole words, since they also occur inside harmless ones ("vendor", "estate").
_ENDING_WORDS = re.compile(
    "state|stage|phase|end|ended|ending|close|final|last|latest|current|done|open|active|label"
    "|target|result|results|success|successful|won|lost|paid|solved|solution|late|overdue"
    "|ende|zustand|stand|eind|einde|fase|staat|fin|etat|statut|clos|estado|fim"
    "|stato|fine|esito|stan|wynik|slut|tila|durum|sonuc"
)
# Matched anywhere, since names are often run together ("isclosed", "Abschlussdatum").
_ENDING_STEMS = re.compile(
    "status|outcome|closed|closing|closure|resolved|resolution|complete|completion|finish|cancel"
    "|rejected|rejection|declined|approved|accepted|terminat|reopen|breach|escalated|escalation|verdict|decision"
    "|(made|met|missed|within) sla|sla (met|missed)"
    "|disposition|enddat|endtime|endzeit|abschluss|abgeschlossen|geschlossen|ergebnis|erledig"
    "|beendet|storn|abgelehnt|entscheid|einddat|gesloten|afgerond|afgehandeld|afsluit|uitkomst"
    "|resulta|besluit|clotur|termine|annul|rejet|cierre|cerrad|finaliz|resuelt|resoluc|rechaz"
    "|estatus|encerra|fechad|fechament|situacao|conclu|chius|risultat|zakoncz|zamkni|avslut"
    "|статус|состояни|результат|итог|закрыт|заверш|окончан"
    "|状态|狀態|状態|结果|結果|结束|关闭|完成|完了|終了|ステータス|상태|결과|종료"
)
# The status or state of a person or a place is no status of the case.
_HARMLESS = re.compile(
    r"(marital|civil|employment|residen\w+|loyalty) ?status|estado civil|etat civil|stato civile"
    r"|(address|billing|shipping|us|home) state|state province|last name|(front|back|high) end"
    r"|end (user|customer)|open (date|time|at|by)"
)
_IDENTIFIER_WORDS = re.compile("id|uid|guid|key|no|nr|number|nummer|numero|ref|reference")


def speaks_of_ending(name: str) -> bool:
    spoken = _HARMLESS.sub("", " ".join(_words(name)))
    return bool(_ENDING_STEMS.search(spoken)) or any(map(_ENDING_WORDS.fullmatch, spoken.split()))


def speaks_of_identifier(name: str) -> bool:
    return any(map(_IDENTIFIER_WORDS.fullmatch, _words(name)[-1:]))


def _words(name: str) -> list[str]:
    """ "dateClôture_2" has the words "date" and "cloture"."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare)
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", spaced).casefold())
