// Finds what `trimtab search` finds. It follows `search/words.py`, which gives the reasons.
const UNSPACED = "\\u0590-\\u109f\\u1780-\\u17ff\\u3040-\\u9fff\\uac00-\\ud7af\\u{20000}-\\u{3ffff}";
const WORD = new RegExp(`([${UNSPACED}])(?=([${UNSPACED}])?)|[[\\p{L}\\p{N}]--[${UNSPACED}]]+`, "gv");
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "v");
const EXCERPT_CHARS = 200;

function wordsOf(text) {
  if (/^[\0-\x7f]*$/.test(text)) return (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join(" ");
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");
  const found = bare.toLowerCase().replaceAll("ς", "σ").matchAll(WORD);
  return Array.from(found, ([word, , next]) => word + (next ?? "")).join(" ");
}

// Each term is what a line's words, between spaces, must contain.
function parseQuery(query) {
  return [...query.matchAll(/["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+)/g)].flatMap(([, quoted, bare]) => {
    const wanted = wordsOf(quoted ?? bare), last = wanted.split(" ").at(-1);
    const isPrefix = IS_UNSPACED.test(last) || (bare && [...last].length >= 3 && !/^\d{1,6}$/.test(last));
    return wanted ? [` ${bare ? wanted.replace(/(?<=[a-z]{3}[a-hj-rtv-z])s$/, "") : wanted}${isPrefix ? "" : " "}`] : [];
  });
}

async function unpackPassages(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

// Until its passages are unpacked, a session is found by what the list holds.
function linesOf(session) {
  const passages = session.passages ??
    [["commit", "", (session.subjects ?? []).join("\n")], ["title", "", session.title], ["names", "", session.id]];
  return session.lines ??= passages.flatMap(([kind, source, text]) =>
    text.split("\n").map((line) => ({ kind, source, line, words: ` ${wordsOf(line)} ` })));
}

const OF_ITS_WORK = ["commit", "title", "files"];
const hasEvery = (session, terms, kinds) => terms.every((term) =>
  linesOf(session).some(({ kind, words }) => words.includes(term) && (kinds?.includes(kind) ?? true)));

// From the first of the lines that have the most terms.
function excerptOf(session, terms) {
  const hits = ({ words }) => terms.filter((term) => words.includes(term));
  const best = linesOf(session).reduce((one, other) => (hits(other).length > hits(one).length ? other : one));
  const { line } = best, at = line.toLowerCase().indexOf(hits(best)[0].trim().split(" ")[0]);
  const start = Math.max(Math.min(at - EXCERPT_CHARS / 2, line.length - EXCERPT_CHARS), 0);
  const stop = start + EXCERPT_CHARS;
  return { ...best, text: (start ? "…" : "") + line.slice(start, stop) + (stop < line.length ? "…" : "") };
}
