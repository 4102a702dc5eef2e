from alm.model.interface import LanguageModel, SourceModel


def words_of(model: LanguageModel) -> list[str]:
    """A model's words in order, without reading a store's n-grams."""
    return (model.source.word_list() if isinstance(model, SourceModel) else model.vocabulary()).words
