"""What XES, Disco, Celonis, Apromore, bupaR, ServiceNow, SAP and others call their columns."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

# For each role, groups of names from the surest to the least sure, spelt as `key_of` gives them.
_NAMES = {
    "case": (
        "caseconceptname",
        "caseid casekey caseidentifier casenumber caseno casenr idcase",
        "case traceid trace processinstanceid processinstance procinstid fallid fallnummer fall"
        " vorgang vorgangsnummer zaak zaaknummer zaakid caso idcaso cas idcas dossier",
        "documentkey incnumber objectid ticket ticketid ticketnumber incidentid incidentnumber"
        " issuekey issueid ebeln vbeln aufnr",
    ),
    "activity": (
        "conceptname eventconceptname",
        "activity activityname activityen activitylabel eventactivity",
        "activityde aktivitat aktivitaet activiteit activite actividad atividade attivita"
        " activitycode activityid activitytype actname eventname taskname",
        "event task step stepname processstep action operation incidentstate mivalue tcode"
        " actid transactioncode eventtype tatigkeit schritt ereignis stap etape evento vorgang",
        "status state stage newvalue newstatus newstate tostatus tostate tostring statut",
    ),
    "time": (
        "timetimestamp eventtimetimestamp",
        "timestamp eventtime eventtimestamp eventdatetime eventdate activitytime activitydate"
        " activitytimestamp sysupdatedat zeitstempel zeitpunkt tijdstip horodatage udate",
        "time date datetime ts when datum zeit tijd fecha syscreatedon sysupdatedon cpudt erdat",
    ),
    "end": (
        "completetimestamp endtimestamp completiontimestamp timecomplete timeend",
        "end endtime enddate enddatetime complete completetime completedate completiontime"
        " completiondate completed completedat finish finishtime finished finishedat endedat miend"
        " eventend eventendtime activityend ende endzeit enddatum eind eindtijd einddatum fin"
        " datefin datedefin heurefin heuredefin fechafin fechadefin",
    ),
    "start": (
        "starttimestamp timestart timestarttimestamp",
        "start starttime startdate startdatetime started startedat begin begintime begindate"
        " mistart eventstart eventstarttime activitystart beginn startzeit startdatum starttijd"
        " debut inicio datedebut datededebut heuredebut heurededebut fechainicio fechadeinicio",
    ),
    "lifecycle": ("lifecycletransition eventlifecycletransition", "lifecycle lifecycleid"),
    "resource": (
        "orgresource eventorgresource",
        "resource resourceid resourcename ressource",
        "user username userid originator performer sysupdatedby usnam ernam benutzer bearbeiter"
        " medewerker gebruiker utilisateur usuario recurso",
        "agent employee employeeid operator worker workerid actor assignee performedby changedby"
        " syscreatedby updatedby author",
    ),
    "sequence": (
        "sorting sortingcolumn .order sortorder sortkey sequence sequencenumber sequenceno seq"
        " seqno seqnr eventorder eventindex eventnr positioninsequence sysmodcount"
        " recordcheckpoint",
    ),
}
_RANKS = {
    role: {name: rank for rank, names in enumerate(groups) for name in names.split()}
    for role, groups in _NAMES.items()
}

# Parts of names that say less: they only choose among columns whose content fits.
IDENTIFIER = re.compile(r"(id|key|no|nr|num|number|nummer|numero|ref|reference)$|^id|case")
NOT_A_CASE = re.compile(
    r"activity|event|resource|user|status|state|step|task|row|employee|address|description|comment"
)
ACTIVITY_WORDS = re.compile(r"activit|aktivit|event|task|step|action|status|state|stage")
DURATION_WORDS = re.compile(
    r"dur[ae]|dur$|span|spent|elapsed|wait|effort|lead|cycle|handl|processing|dauer|aufwand|bearbeitung|wart"
)
PERSON_WORDS = re.compile(
    r"resource|user|agent|employee|worker|owner|assign|staff|teammember|author(id|key|name)?$"
    r"|by$|edby(id|key|name)$|^who$"
)
BEFORE_WORDS = re.compile(r"^(from|old|prev|source|von|alt)|(from|old|before|von|alt)$")
AFTER_WORDS = re.compile(r"^(to|new|next|target|nach|neu)|(to|new|after|nach|neu)$")
# Times at which nothing happened in the process: those of a plan, and those of the database.
PLAN_WORDS = re.compile(r"due|plan|expected|deadline|scheduled|target|promised|forecast|^soll")
SYSTEM_WORDS = re.compile(r"modstamp|lastmodif|lastupdat|sync|^load|extract|ingest|^etl|export")
START_WORDS = re.compile(r"start(ed)?|beginn?|from|^von$|debut|inicio")
END_WORDS = re.compile(r"end(ed|e)?|completed?|completion|finish(ed)?|stop|until|to$|^bis$|fin$")
# Too short or too common to search for: they count only where two names differ in nothing else.
_OPPOSITES = (
    *(("in", "out"), ("entry", "exit"), ("enter", "exit"), ("entered", "left"), ("ein", "aus")),
    *(("arrival", "departure"), ("admit", "discharge"), ("opened", "closed"), ("open", "close")),
)
DATE_WORDS = re.compile(r"date|datum|fecha|day|dat$|dt$")
CLOCK_WORDS = re.compile(r"timeofday|time|uhrzeit|zeit|tijd|heure|hora|zet$|tim$|tm$")
TRANSITIONS = frozenset(
    "schedule assign reassign start suspend resume complete withdraw autoskip manualskip "  # noqa: SIM905
    "ate_abort pi_abort abort_activity abort_case unknown".split()
)


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """ "Case ID (Sequence ID)" and "_CASE_ID" are both "caseid"."""
    if name == ".order":  # bupaR's; a plain "order" is more often a case
        return name
    bare = re.sub(r"(?<=.)\([^()]*\)$", "", name[:200])
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", bare).casefold())


def rank_of(name: str, role: str) -> int | None:
    """0 for the surest names of a role, None for a name that is not known for it."""
    return _RANKS[role].get(key_of(name))


def is_known(name: str, roles: Iterable[str] = _NAMES) -> bool:
    """Whether the name is listed for one of the roles, by default for any."""
    return any(rank_of(name, role) is not None for role in roles)


def is_sure(name: str, role: str) -> bool:
    """Whether the name needs no support from the content."""
    return rank_of(name, role) in range(3)


def best_named(names: Iterable[str], role: str) -> list[str]:
    """Those of the names that are the surest for a role."""
    ranks = {name: rank for name in names if (rank := rank_of(name, role)) is not None}
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


@lru_cache(maxsize=4096)
def names_people(name: str) -> bool:
    known = name.startswith("org:") or rank_of(name, "resource") is not None
    return known or bool(re.search("(resource|userid|_actor)$", name.casefold()))


def roles_named(names: Iterable[str]) -> int:
    """How many of a case, an activity and a time the names are known for."""
    keys = {key_of(name) for name in names}
    groups = ("case",), ("activity",), ("time", "end", "start")
    return sum(any(keys & _RANKS[role].keys() for role in group) for group in groups)


def paired(choices: list[str]) -> tuple[list[str], list[str]]:
    """Ends and starts that are named alike, such as "work_end" and "work_start"."""
    keys = {key_of(name): name for name in choices}
    for (key, name), (first, last) in product(keys.items(), _OPPOSITES):
        swapped = (key[: it.start()] + last + key[it.end() :] for it in re.finditer(first, key))
        if len(keys) == 2 and (ends_alike := [keys[it] for it in swapped if it in keys]):
            return ends_alike, [name]
    starts = {}
    for name in choices:
        stem, has_word = START_WORDS.subn("", key_of(name))
        if has_word:
            starts[stem] = name
    ends = {name: END_WORDS.subn("", key_of(name)) for name in choices}
    pairs = {name: starts[stem] for name, (stem, found) in ends.items() if found and stem in starts}
    return (list(pairs), list(pairs.values())) if 2 * len(pairs) == len(choices) else ([], [])
