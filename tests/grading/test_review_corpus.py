from lessonflow.grading.review.corpus import AnswerCorpus


def test_a_synonym_covers_a_word_of_the_criterion_better_than_an_unrelated_word():
    corpus = AnswerCorpus(["It is hot", "It is warm", "It is purple", "?"], "What is the tea like?")
    cosines, _ = corpus.align_words("hot")
    exact, synonym, unrelated, empty = cosines[:, 0].round(3)
    assert (exact, empty) == (1, 0)
    assert synonym > unrelated + 0.1


def test_a_word_of_the_question_has_less_weight_than_a_new_one():
    _, (copied_weight, new_weight) = AnswerCorpus(["Iron"], "What attracts a magnet?").align_words("magnet nickel")
    assert copied_weight < new_weight / 3
