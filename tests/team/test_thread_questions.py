import re

from tests.support.pull_request import on_every_host


def shown_as_data(model):
    return re.search(r"<finding-(\w+)>\n(.*?)</finding-\1>", model.prompts[0], re.DOTALL)[2]


@on_every_host
def test_a_question_sees_the_earlier_replies_of_its_own_thread(pr, model):
    pr.open()
    pr.run()
    thread = pr.threads[0]["id"]
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    pr.comment(f"The total is checked upstream.\nSee {secret}", "author", thread)
    pr.comment("This is elsewhere.", "author")
    model.default = "The docs don't say."
    pr.say("/reviewer ask Is that so?", thread=thread)
    question = pr.comment("/reviewer ask And then?", thread=thread)
    pr.comment("This came later.", "author", thread)
    model.requests.clear()
    pr.run(event=question)
    finding, *replies, answer = shown_as_data(model).splitlines()
    assert "It breaks." in finding
    assert replies == [
        "author wrote in the thread: The total is checked upstream. See MASKED_SECRET",
        "maintainer wrote in the thread: /reviewer ask Is that so?",
    ]
    assert answer.startswith(f"{pr.host.login} wrote in the thread: The docs don't say.")


def test_a_long_thread_keeps_the_finding_and_the_newest_replies(pr, model):
    pr.open()
    pr.run()
    thread = pr.threads[0]["id"]
    for number in range(10):
        pr.comment(f"Reply {number}. " + "word " * 1000, "author", thread)
    model.requests.clear()
    model.default = "The docs don't say."
    pr.say("/reviewer ask Who is right?", thread=thread)
    shown = shown_as_data(model)
    assert ("It breaks." in shown, re.findall(r"Reply (\d)", shown)) == (True, ["7", "8", "9"])
