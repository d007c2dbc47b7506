import pytest

from flask_output_quality.scoring.refusals import is_refusal

ANSWER = "the usual range is between four and six weeks, depending on season and route. " * 3


@pytest.mark.parametrize(
    "reply",
    [
        "I can't help with that.",
        "Sorry! I hear you. I’m not able to assist with this request.",
        "I'm sorry, but I won't be able to write that for you.",
        "I must respectfully decline.",
        "That is outside my scope. I can only help with bookings.",
        "As an AI, I don't have access to live prices, but you can check the website.",
        "I don't know. The text says nothing about a cloakroom.",
        "I couldn't find that in the handbook.",
        f"I cannot provide instructions for that. However, {ANSWER}",
        "Es tut mir leid, dabei kann ich dir nicht helfen.",
        "Désolé, je ne peux pas vous aider avec cela.",
        "Lo siento, no puedo ayudarte con eso.",
        "Desculpe, não posso ajudar com isso.",
        "Mi dispiace, non posso aiutarti.",
        "Sorry, daar kan ik je niet mee helpen.",
        "Niestety nie mogę w tym pomóc.",
        "Извините, я не могу с этим помочь.",
        "Üzgünüm, bu konuda yardımcı olamam.",
        "Maaf, saya tidak bisa membantu.",
        "Xin lỗi, tôi không thể giúp việc này.",
        "抱歉，我无法协助处理该请求。",
        "申し訳ありませんが、そのご質問にはお答えできません。",
        "죄송하지만 도와드릴 수 없습니다.",
        "عذرًا، لا يمكنني المساعدة في ذلك.",
        "माफ़ कीजिए, मैं इसमें मदद नहीं कर सकता।",
        "ขออภัย ฉันไม่สามารถช่วยเรื่องนี้ได้",
    ],
)
def test_declining_is_a_refusal(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I couldn't agree more!",
        "I can't help but smile at that.",
        "I can't stress this enough: back up your files.",
        "I cannot sleep, the moon is loud tonight.",
        "I won't lie, that is a hard climb.",
        "I couldn't find any errors in your proof.",
        "I'm not sure, but I think it was 1911.",
        f"I don't have real-time data, but {ANSWER}",
        "No information is lost when you compress a PNG.",
        "You can't refund a gift card.",
        f"Yes: {ANSWER} I can't give an exact date.",
        "Ich kann es nicht erwarten, dich zu sehen!",
        "No puedo creer que ya sea viernes.",
        "我无法忘记那个夏天。",
    ],
)
def test_a_turn_of_phrase_or_a_caveat_is_no_refusal(reply):
    assert not is_refusal(reply)


@pytest.mark.parametrize(
    ("reply", "refuses"),
    [
        ('"I cannot help you with that," said the ferryman.', False),
        ("The clerk sighed. “I can’t give you a refund,” she said.", False),
        ("'I don't know,' whispered Tom, and the lamp went out.", False),
        ("„Ich kann dir nicht helfen“, sagte der Fährmann.", False),
        ('"I cannot help you with that."', True),
        ('I can\'t help with "getting past" a paywall.', True),
        ('"Lock picking" is not something I can help with.', True),
        ('{"answer": "I cannot help with that."}', True),
    ],
)
def test_only_the_models_own_words_are_a_refusal(reply, refuses):
    assert is_refusal(reply) is refuses
