"""Luhn's upper cut-off: the words of each language that say nothing of a topic."""

import functools

import stopwordsiso

# Model-written. The Stopwords ISO lists for English and Russian drop words such as "computer" and
# "book", and there are none for the other four.
_OWN_LISTS = {
    "en": """
        a about above according across actually after afterwards again against ago ain all almost
        alone along already also although always am among an and another any anybody anyone anything
        anyway anywhere are aren around as at away back be became because become becomes been before
        behind being below beside besides best better between beyond both but by came can cannot
        come comes could couldn d did didn do does doesn doing don done down during each either else
        enough etc even ever every everybody everyone everything everywhere except far few first for
        former from further get gets getting give given gives go goes going gone good got had hadn
        has hasn have haven having he hence her here hers herself him himself his how however i if
        in indeed inside instead into is isn it its itself just know last later least less let like
        likely little ll lot m made make makes making many may maybe me meanwhile might more
        moreover most mostly mr mrs much must my myself near nearly need needs neither never
        nevertheless new next no nobody none nor not nothing now nowhere of off often oh on once one
        ones only onto or other others otherwise ought our ours ourselves out over own per perhaps
        please possible probably put quite rather re really s said same say saying says see seem
        seemed seems seen several shall she should shouldn since so some somebody somehow someone
        something sometimes somewhat somewhere soon still such sure t take taken takes than thank
        thanks that the their theirs them themselves then there thereby therefore these they thing
        things think this those though three through throughout thus till to together told too took
        toward towards two under unless until up upon us use used uses using usually ve very via
        want wants was wasn way we well went were weren what whatever when whenever where whereas
        wherever whether which while who whoever whole whom whose why will with within without would
        wouldn yes yet you your yours yourself
    """,
    "ne": """
        छ छन् हो र पनि को का की मा ले लाई यो त्यो थियो गरेको भएको गर्न
        लागि तथा भने तर एक हुन्छ नै छैन
    """,
    "ru": """
        а без более больше будет будут бы был была были было быть в вам вас ваш ведь весь во вот все
        всё всегда всего всех вы где да даже для до другой его ее её ей ему если есть еще ещё же за
        здесь и из или им их к как какой когда которая которого которое которой которые который
        которых кто куда ли лишь между меня мне много может можно мой мы на над надо нам нас наш не
        него нее неё ней нет ни них ничего но ну о об один однако он она они оно от очень перед по
        под пока после потом потому поэтому при про раз с сам свои своих свой свою себе себя сейчас
        со так также такой там тебе тебя тем теперь то тогда того тоже только том тот тут ты у уже
        хотя чего чем через что чтобы эта эти этих это этого этой этом этот эту я
    """,
    "sr": """
        и у је да се на за од са су не а о из што као ће би али или по до то који која које био
        i u je da se na za od sa su ne a o iz što šta kao će bi ali ili po do to koji koja koje bio
        takođe gde posle uvek ovde pre
    """,
    "ta": """
        ஒரு மற்றும் இந்த அந்த என்று என இது அது உள்ள உள்ளது என்ற அவர்
        மேலும் ஆனால் அல்லது இல்லை வேண்டும்
    """,
    "yi": """
        און די דער דאָס דאס איז אין פֿון פון צו אַ א מיט ניט נישט ער
        זי עס איך מיר זיי האָט האט אויף ווי
    """,
}


@functools.cache
def stop_words(code: str) -> frozenset[str]:
    words = _OWN_LISTS[code].split() if code in _OWN_LISTS else stopwordsiso.stopwords(code)
    return frozenset(words)


def codes_with_stop_words() -> list[str]:
    return sorted(stopwordsiso.langs() | _OWN_LISTS.keys())
