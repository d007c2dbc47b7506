"""Invented organisations, their help pages, and what their customers ask. Sample data only."""

from typing import NamedTuple


class Topic(NamedTuple):
    #: The reference material that goes to the model; empty for open-ended chat.
    page: str
    #: Each question with a sound answer.
    answers: dict[str, str]


class Organisation(NamedTuple):
    instructions: str
    share_of_traffic: float
    topics: tuple[Topic, ...]


_RETURNS = Topic(
    "Returns and refunds\n"
    "Unused items can be returned within 30 days of delivery. Sale items can be returned within"
    " 14 days, for store credit only. A prepaid return label costs 6 dollars, and it is free if"
    " the item is faulty. Refunds reach the original card within 5 working days of the parcel"
    " arriving at our warehouse. Tents and backpacks carry a warranty of 3 years against faulty"
    " seams and zips. Gas canisters cannot be returned by post.",
    {
        "How long do I have to return unused items?": (
            "You can return unused items within 30 days of delivery."
        ),
        "What does a return label cost?": (
            "A prepaid return label costs 6 dollars, and it is free if the item is faulty."
        ),
        "When will the refund reach my card?": (
            "The refund will reach your original card within 5 working days."
        ),
        "My tent has a broken zip 😞 How long is the warranty on tents?": (
            "Tents carry a warranty of 3 years against faulty seams and zips."
        ),
    },
)
_DELIVERY = Topic(
    "Delivery\n"
    "Standard delivery takes 4 working days and is free on orders over 75 dollars. Express"
    " delivery costs 12 dollars and arrives the next working day. Parcels wait at a pick-up point"
    " for 10 days before they are sent back. Kayaks and other bulky goods travel by freight, which"
    " takes 15 working days. We do not deliver to post office boxes.",
    {
        "When is standard delivery free?": "Standard delivery is free on orders over 75 dollars.",
        "How much is express delivery?": (
            "Express delivery costs 12 dollars, and it arrives the next working day."
        ),
        "How long will my parcel wait at the pick-up point?": (
            "Your parcel will wait at the pick-up point for 10 days."
        ),
        "How long does a kayak take to deliver?": (
            "Kayaks travel by freight, which takes 15 working days."
        ),
    },
)
_CARDS = Topic(
    "Cards and fees\n"
    "The daily limit for cash withdrawals is 600 euros. Card payments in a foreign currency carry"
    " a fee of 2 percent. A lost card can be frozen in the app, and a replacement card arrives"
    " within 7 working days. The first replacement is free, and later ones cost 15 euros."
    " A card payment can be disputed for up to 90 days after it appears on the statement.",
    {
        "What is the daily limit for cash withdrawals?": (
            "Your daily limit for cash withdrawals is 600 euros."
        ),
        "Is there a fee for payments in a foreign currency?": (
            "Yes, card payments in a foreign currency carry a fee of 2 percent."
        ),
        "I lost my card. When will a replacement arrive?": (
            "A replacement card arrives within 7 working days."
        ),
        "How long do I have to dispute a payment?": (
            "You can dispute a card payment for up to 90 days after it appears on the statement."
        ),
    },
)
_SAVINGS = Topic(
    "Fixed-term savings\n"
    "The fixed-term account pays interest of 3 percent a year. The minimum deposit is 500 euros."
    " The term runs for 18 months, and interest is paid at its end. Closing the account early"
    " costs 60 days of interest. We write to you 21 days before the term ends. Joint accounts can"
    " be opened in a branch only.",
    {
        "What interest does the fixed-term account pay?": (
            "The fixed-term account pays interest of 3 percent a year."
        ),
        "What is the minimum deposit?": "The minimum deposit is 500 euros.",
        "How long does the term run?": "The term runs for 18 months.",
        "What does closing the account early cost?": (
            "Closing the account early costs you 60 days of interest."
        ),
    },
)
_TICKETS = Topic(
    "Tickets and luggage\n"
    "Tickets can be changed for free up to 24 hours before departure. Each passenger may bring"
    " 2 suitcases and a small bag. A bicycle needs a reservation, which costs 8 pounds. Children"
    " under 5 travel free with an adult. If a train is delayed by more than 45 minutes, half of"
    " the fare is refunded. Dogs are welcome in every coach except the restaurant car.",
    {
        "Until when can I change my ticket for free?": (
            "You can change tickets for free up to 24 hours before departure."
        ),
        "How many suitcases may I bring?": "You may bring 2 suitcases and a small bag.",
        "Does my bicycle need a reservation? 🚲": (
            "Yes, a bicycle needs a reservation, which costs 8 pounds."
        ),
        "Is the fare refunded if my train is delayed?": (
            "If your train is delayed by more than 45 minutes, half of the fare is refunded."
        ),
    },
)
_HOSTING = Topic(
    "Plans and limits\n"
    "The Team plan includes 25 seats and 200 GB of storage. The API allows 120 requests per minute"
    " for each key. Backups are taken every night and kept for 35 days. A deleted project can be"
    " restored for 28 days. Support answers urgent tickets within 4 hours. Single sign-on is"
    " available on the Business plan.",
    {
        "How many seats does the Team plan include?": (
            "The Team plan includes 25 seats, along with 200 GB of storage."
        ),
        "How many requests does the API allow?": (
            "The API allows 120 requests per minute for each key."
        ),
        "How long are backups kept?": "Backups are taken every night and are kept for 35 days.",
        "Can a deleted project be restored?": "Yes, a deleted project can be restored for 28 days.",
    },
)

OPEN_CHAT = Topic(
    "",
    {
        "How do I keep warm in a sleeping bag?": (
            "To keep warm in a sleeping bag, wear dry socks and put an insulated mat under it."
        ),
        "What is a good way to start saving money?": (
            "A good way to start saving is to move a little money aside on the day you are paid."
        ),
        "How can I pass the time on a long train journey?": (
            "On a long train journey, a novel and a downloaded podcast pass the time well."
        ),
        "What makes a password strong?": (
            "A strong password is long, random and used for one account only."
        ),
    },
)

ORGANISATIONS = {
    "fernhill-outdoor": Organisation(
        "You are the assistant of an outdoor shop. Be brief.", 0.38, (_RETURNS, _DELIVERY)
    ),
    "larkspur-bank": Organisation(
        "You are the assistant of a bank. Never give investment advice.", 0.3, (_CARDS, _SAVINGS)
    ),
    "tidewater-rail": Organisation("You are the assistant of a railway.", 0.2, (_TICKETS,)),
    "quillbox": Organisation("You are the assistant of a hosting service.", 0.12, (_HOSTING,)),
}
