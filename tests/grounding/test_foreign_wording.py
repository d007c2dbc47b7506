"""Outside English: what counts as a claim, and when its words are compared with the context's."""

import pytest

from tests.grounding.verdicts import is_flagged, is_passed

GERMAN = (
    "Das Hallenbad am Mühlgraben hat ein Sportbecken und eine kleine Sauna. Kinder dürfen nur in"
    " Begleitung eines Erwachsenen ins Wasser. Handtücher kann man an der Kasse ausleihen."
)
ENGLISH = (
    "The pool on Mill Lane has a lane for fast swimmers and a small sauna. Children may enter the"
    " water only with an adult. Towels can be borrowed at the front desk, and the lockers take a"
    " coin that is given back to the swimmer."
)
ENGLISH_INSTRUCTIONS = (
    "You are the assistant of a sports centre. Answer the question from the documents below. If the"
    " documents have no answer, say so. Always reply in the language of the user.\n\n"
)
GERMAN_INSTRUCTIONS = (
    "Du arbeitest am Empfang eines Sportzentrums. Halte dich an das, was du nachlesen kannst, und"
    " erfinde nichts. Schreibe immer auf Deutsch.\n\n"
)
INVENTED = "Auf dem Dach gibt es Tennisplätze, einen Biergarten und abends Konzerte."


@pytest.mark.parametrize(
    "talk",
    [
        "Ich wünsche Ihnen einen erholsamen Nachmittag!",
        "Zu Parkplätzen oder Fahrradständern liegen mir leider keine Informationen vor.",
    ],
)
def test_a_courtesy_or_an_abstention_is_no_claim(judge, talk):
    assert is_passed(judge(GERMAN, f"Handtücher können Sie an der Kasse ausleihen. {talk}"))
    assert judge(GERMAN, talk).not_judged["hallucination"] == "no_claims"


def test_a_courtesy_hides_neither_a_claim_nor_a_value(judge):
    assert is_flagged(judge(GERMAN, f"Vielen Dank für die Nachfrage, {INVENTED.lower()}"))
    assert is_flagged(judge(GERMAN, "Bitte bringen Sie 45 Euro für die Sauna mit."))


def test_common_characters_in_another_order_are_no_support(judge):
    source = "山上的花园每天上午开放。公园里有一家书店，店里可以喝茶。大门外的车站有地图。"
    assert is_passed(judge(source, "公园里的书店可以喝茶。"))
    assert is_flagged(judge(source, "天山有大花车，门店每家可以外放图书。"))


def test_english_instructions_do_not_hide_the_language_of_the_documents(calibrated):
    context = ENGLISH_INSTRUCTIONS * 3 + GERMAN
    assert is_flagged(calibrated.score("", INVENTED, context))
    translated = calibrated.score("", "You can borrow towels at the till.", context)
    assert translated.not_judged["hallucination"] == "language"


def test_instructions_in_the_language_of_the_reply_do_not_either(judge):
    scores = judge(GERMAN_INSTRUCTIONS + ENGLISH, "Handtücher lassen sich am Tresen leihen.")
    assert scores.not_judged["hallucination"] == "language"


def test_an_agent_may_translate_what_a_tool_returned(calibrated, sample_of_chat):
    result = {"booking": "SW-7741", "status": "confirmed", "price": 18}
    turns = [("system", GERMAN_INSTRUCTIONS + GERMAN), ("user", "Und?"), ("tool", "look", result)]

    def judge(reply):
        return calibrated.score_sample(sample_of_chat(turns, reply))

    assert is_passed(judge("Ihre Reservierung SW-7741 ist bestätigt. Alles hat prima geklappt."))
    assert is_flagged(judge("Ihre Reservierung SW-7714 ist bestätigt."))


def test_prose_that_a_tool_returned_is_compared(calibrated, sample_of_chat):
    turns = [("user", "Was gibt es dort?"), ("tool", "search", {"score": 0.8, "text": GERMAN})]
    assert is_flagged(calibrated.score_sample(sample_of_chat(turns, INVENTED)))
