"""Closed classes of words: the grammar of sentences, and the few programs whose operands read like sentences."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_GRAMMAR = {
    "article": "the an my your our their his its every each any some another these those such both either neither",
    "pointer": "this that here there all other same",
    "pronoun": "it me them you we they he she him itself myself yours mine ones everything anything something nothing "
    "everyone anyone someone somebody whatever whichever whoever wherever somewhere anywhere everywhere "
    "elsewhere stuff things thing",
    "question": "what why how where when which who whose whom whether",
    "auxiliary": "is are was were be been being am does did has have had can could should would will shall may might "
    "must cannot cant dont doesnt didnt isnt wont arent wasnt whats im ive",
    "preposition": "of to in on for with from by at into onto about without within under over between through than "
    "except since during against across inside outside via per like as vs versus using after before",
    "conjunction": "and or but if because unless so then while until though although once",
    "adverb": "not no only just also too very really still again instead please pls already ever never always anymore "
    "yet maybe actually exactly much many even now somehow enough ago else rather "
    "afterwards later aside away sometimes twice overnight tonight soon anyway forever almost",
    "report": "says said fails failed failing gives gave shows showed keeps hangs crashes crashed throws returns "
    "complains broke broken works worked working takes took seems looks means mean needs wants stopped asks went "
    "thinks refuses prints got getting gets happens happened stuck wrong safe slow ok okay dangerous "
    "rejected denied refused timed died froze crashing ignores panics exits dies eats uses explained needed",
    # Spanish, Portuguese, French, Italian, German, Dutch, Polish, Turkish, Swedish and Indonesian.
    "foreign": "el los las una un que qué por para con como cómo mi mis es está todos todas más sin pero cuál "
    "um uma não em da dos das com meu mais sem "
    "le les des du une est et ne pas pour avec dans sur mon mes je ce ces tous tout quel quoi sans qui "
    "il gli di che non della dei tutti sono più nel "
    "der die den dem ein eine einen ist und nicht mit von für auf ich wie alle mir mein meine nach im zu aus "
    "het een niet van ik hoe naar nie jak się czy jest na bir için nasıl bu ve och inte hur att yang tidak dan",
}
GRAMMAR = {word: name for name, words in _GRAMMAR.items() for word in words.split()}

# Words that open or continue a compound command, and those after which a command starts.
KEYWORDS = word_set("if then elif else fi for while until do done case esac select function coproc [[ { } !")
BEFORE_COMMAND = word_set("if then elif else while until do { ! (")
WRAPPERS = word_set("sudo doas time nohup nice env exec command builtin watch xargs")

# Their operands are free text.
TEXT_COMMANDS = word_set(
    "echo printf : true false wall logger notify-send cowsay cowthink figlet toilet banner say espeak spd-say apropos "
    "trans ask llm sgpt aichat mods"
)
MESSAGE_FLAGS = word_set("-m -am --message")
# Their operands are names that the user chose, so any word may be one.
FILE_TOOLS = word_set(
    "cd pushd ls cat less more head tail wc sort uniq diff cmp file stat du tree touch mkdir rmdir rm cp mv ln vi vim "
    "nvim nano emacs code source chmod chown zip unzip gzip tar"
)
# Which of their operands must be files that exist.
FILE_OPERANDS = {
    name: operands
    for operands, names in (
        (slice(None), "cat less more head tail wc sort diff cmp file stat du df ls gzip gunzip join paste fold strip"),
        (slice(None), "find rm sum cut gcc"),
        (slice(1), "cp mv scp rsync unzip uniq split source bash sh zsh python python3 perl php ruby node"),
        (slice(1, None), "grep sed awk jq chmod chown zip"),
    )
    for name in names.split()
}
NEED_TWO_OPERANDS = word_set("zip diff join")
# Their operands are names of commands, packages or variables, or patterns.
LOOKUP_TOOLS = word_set("man info help type which whereis whatis tldr grep egrep rg ag locate look read unset id su")
# Harmless, and far more often typed with a name than used to start a sentence.
TAKE_ONE_NAME = word_set("cd pushd ls cat file stat source read export type alias unalias declare local readonly hash")
TAKE_NAMES = word_set("mkdir touch unset")

# They make a title of a program's name and a few words, as in "ssh timeout issue".
TOPIC_NOUNS = word_set(
    "issue problem question trouble confusion error failure mismatch conflict warning help advice tip idea tutorial "
    "guide example basics explanation meaning difference alternative equivalent syntax usage behavior behaviour "
    "practice convention recommendation strategy workaround solution setup installation configuration command option "
    "permission performance support limit"
)

# What people reply with, of the words that may also be installed.
ANSWERS = word_set("yes y no n ok sure continue next more less last first both all cancel retry done skip stop wait go")

# When a typo is as near to several commands, one of these is the likeliest.
EVERYDAY_COMMANDS = word_set(
    "ls cd git cat grep find make sudo ssh vim python python3 pip npm node docker kubectl cargo go apt echo exit clear "
    "less man mkdir mv cp rm pwd tail head touch curl tar top ps kill which history source"
)
