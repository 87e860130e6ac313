"""Synthetic greetings, signatures, forms and quoted replies, to put around messages."""

import random


def made_up_name(rng):
    return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()


FIRST, LAST = ([made_up_name(random.Random(seed + i)) for i in range(18)] for seed in (0, 100))
DISCLAIMER = (
    "This email and any attachments are confidential and intended solely for the addressee. "
    "If you have received it in error, please notify the sender and delete it."
)


def mail(text, rng, others):
    first, last = rng.choice(FIRST), rng.choice(LAST)
    job = rng.choice(["Sales Manager", "Accountant", "Head of Operations"])
    number = f"+44 20 7946 {rng.randint(0, 999):04}"
    date = f"{rng.choice(['Mon', 'Fri'])}, {rng.randint(1, 28)} May 2026 at 9:{rng.randint(10, 59)}"
    quoted = rng.choice(["Thank you for contacting us. We will reply soon.", rng.choice(others)])
    parts = [
        (0.85, ["Hi,", "Hello,", "Dear support team,", "Good morning,", "To whom it may concern,"]),
        (0.3, ["I hope this message finds you well.", "Sorry to bother you again."]),
        (1, [text]),
        (
            1,
            [
                f"Thanks,\n{first}",
                f"Best regards,\n{first} {last}",
                f"Kind regards,\n{first} {last}\n{job} | Example Ltd\nTel: {number}",
                f"Many thanks in advance\n{first} {last}",
                "Cheers",
            ],
        ),
        (0.45, ["Sent from my iPhone", "Get Outlook for Android", "Sent from my Galaxy."]),
        (0.2, [DISCLAIMER]),
        (0.3, [f"\nOn {date}, Support <help@example.com> wrote:\n> {quoted}"]),
    ]
    return "\n".join(rng.choice(choices) for share, choices in parts if rng.random() < share)


def form(text, rng, others):
    return (
        f"Ticket #{rng.randint(10000, 99999)} submitted via {rng.choice(['web form', 'app'])}\n"
        f"Customer: {rng.choice(FIRST)} {made_up_name(rng)}\n"
        f"Priority: {rng.choice(['low', 'normal', 'high', 'urgent'])}\n"
        f"Describe your problem: {text}\n"
        f"Preferred contact method: {rng.choice(['phone', 'email', 'chat'])}\n"
        "I agree to the terms of service and the privacy policy."
    )


def office(text, rng, others):
    """Each of 150 people has one signature."""
    own = random.Random(rng.randrange(150))
    footers = ["Please consider the environment before printing.", "Follow us on LinkedIn!", ""]
    header = f"\nFrom: Helpdesk\nSent: {rng.randint(1, 28)} March 2026\nSubject: RE: your request"
    lines = [
        "CAUTION: This message came from outside the organisation." * (rng.random() < 0.4),
        rng.choice(["Dear Sir or Madam,", "Greetings,", "Good afternoon", "Morning all,"]),
        text,
        rng.choice(["Yours faithfully,", "Sincerely,", "Warm wishes", "All the best,"]),
        f"{made_up_name(own)} {made_up_name(own)}",
        f"{own.choice(['Buyer', 'Engineer', 'Analyst'])}, {made_up_name(own)} Holdings",
        own.choice(footers),
        f"{header}\n\n{rng.choice(others)}" * (rng.random() < 0.3),
    ]
    return "\n".join(filter(None, lines))


def chat(text, rng, others):
    name = rng.choice(FIRST)
    endings = ["\nThanks", "\nThank you!", f"\nRegards\n{name}", f"\nbest\n{name.lower()}", ""]
    return rng.choice(["Hi ", "Hello ", "Hey team, ", ""]) + text + rng.choice(endings)


def some_mail(text, rng, others):
    return mail(text, rng, others) if rng.random() < 0.25 else text


STYLES = {"mail": mail, "form": form, "office": office, "chat": chat, "a quarter mail": some_mail}


def wrap(texts, style, line_breaks=True, seed=0):
    rng = random.Random(seed)
    wrapped = [STYLES[style](text, rng, texts) for text in texts]
    return wrapped if line_breaks else [" ".join(text.split()) for text in wrapped]
