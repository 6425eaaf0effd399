// SQLite's tokenizer splits at spaces, stems English and drops Latin accents. This file prepares text in other scripts.

/** Marks count as letters, or Hindi and Thai words would fall apart at each vowel. */
export const TOKENIZER = `tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"`;

/** Scripts that put no spaces between words, and Korean, which joins its particles to them. */
const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED_CHARACTER = `[[${UNSPACED_SCRIPTS.map((name) => `\\p{scx=${name}}`).join("")}]&&[\\p{L}\\p{M}]]`;
const UNSPACED = new RegExp(`${UNSPACED_CHARACTER}+`, "gv");
const WORD = new RegExp(`(${UNSPACED_CHARACTER}+)|[[\\p{L}\\p{N}\\p{M}]--${UNSPACED_CHARACTER}]+`, "gv");
/** Accents and vowel signs that writers often leave out. */
const OPTIONAL_MARKS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+/gu;
const INFLECTED = /^[\p{sc=Greek}\p{sc=Cyrillic}]{5,}$/u;
const ONE_SYLLABLE = /^\p{sc=Hangul}$/u;
/** Ranking takes time for each term in each matching passage, and 2,000 Chinese characters would be 4,000 terms. */
const MOST_TERMS = 128;

/** They are in most questions and most notes, so a match on them says nothing. */
const STOP_WORDS = new Set(
  `a about am an and any are as at be by can did do does for from had has have how i if in is it its me my of on or our
  s should that the their there they this to us was we were what when where which who why will with you your`.split(
    /\s+/,
  ),
);

/** Text as it is compared: in lower case, with one form for each letter. */
export function fold(text: string): string {
  return text.normalize("NFKD").toLowerCase().replace(OPTIONAL_MARKS, "").normalize("NFC");
}

function pairsOf(characters: string[]): string[] {
  return characters.slice(1).map((character, index) => characters[index] + character);
}

/** A Chinese character is often a word by itself. In the other scripts only a lone one is. */
function singlesOf(characters: string[]): string[] {
  return characters.length === 1 ? characters : characters.filter((character) => /\p{sc=Han}/u.test(character));
}

/** What goes into the index. A run without spaces becomes its pairs of characters, which needs no dictionary. */
export function indexedText(text: string): string {
  return fold(text).replace(UNSPACED, (run) => ` ${[...pairsOf([...run]), ...singlesOf([...run])].join(" ")} `);
}

/** The words of a query, folded. They hold only letters and digits, so none can be taken for FTS5's syntax. */
export function wordsOf(query: string): { word: string; isUnspaced: boolean }[] {
  const words = Array.from(fold(query).matchAll(WORD), ([word, run]) => ({ word, isUnspaced: run !== undefined }));
  const telling = words.filter(({ word }) => !STOP_WORDS.has(word));
  return telling.length > 0 ? telling : words;
}

/** Greek and Cyrillic have no stemmer here, so a long word matches with any ending. So does a Korean syllable. */
function termOf(word: string): string {
  if (ONE_SYLLABLE.test(word)) return `"${word}"*`;
  return INFLECTED.test(word) ? `"${word.slice(0, Math.max(4, word.length - 2))}"*` : `"${word}"`;
}

/** An FTS5 query for text with any of the words, or "" if there are none. */
export function anyWord(query: string): string {
  const terms = wordsOf(query).flatMap(({ word, isUnspaced }) =>
    isUnspaced ? [...pairsOf([...word]), ...singlesOf([...word])] : word,
  );
  return [...new Set(terms)].slice(0, MOST_TERMS).map(termOf).join(" OR ");
}

/** An FTS5 query for text with all of the words, or "" if there are none. */
export function allWords(query: string): string {
  return wordsOf(query)
    .map(({ word, isUnspaced }) => termOf((isUnspaced && pairsOf([...word]).join(" ")) || word))
    .join(" AND ");
}
