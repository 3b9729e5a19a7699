// Bringing parts of the page up to date under a user's hands: what has not changed stays as it is, and so does the focus.

const FOCUSABLE = "a, button, input";
const made = new WeakMap(); // for each row: its key, and the entry that it shows, as JSON

/** Makes a list's rows those of `entries`. `render(entry)` is called only for one that is new or has changed. */
export function updateRows(list, entries, keyOf, render) {
  const old = new Map([...list.children].map((row) => [made.get(row).key, row]));
  const focused = document.activeElement;
  const focusedRow = [...list.children].find((row) => row.contains(focused));
  const rows = entries.map((entry) => {
    const [key, json] = [keyOf(entry), JSON.stringify(entry)];
    const before = old.get(key);
    const isBeingTypedIn = before === focusedRow && focused.matches("input") && focused.value !== "";
    if (before && (made.get(before).json === json || isBeingTypedIn)) return before;
    const row = render(entry);
    made.set(row, { key, json });
    return row;
  });
  const staying = new Set(rows);
  const place = [...list.children].indexOf(focusedRow);
  for (const row of [...list.children]) if (!staying.has(row)) row.remove();
  rows.forEach((row, n) => {
    if (list.children[n] !== row) list.insertBefore(row, list.children[n] ?? null);
  });
  if (focusedRow && !focused.isConnected) {
    const heir = rows.find((row) => made.get(row).key === made.get(focusedRow).key) ?? rows[place] ?? rows.at(-1);
    const controls = [...(heir?.querySelectorAll(FOCUSABLE) ?? [])];
    const nth = [...focusedRow.querySelectorAll(FOCUSABLE)].indexOf(focused);
    (controls[nth] ?? controls.at(-1))?.focus({ preventScroll: true });
  }
}

/** `options` are pairs of a value and its words. An open menu would close if they were made anew. */
export function updateOptions(select, options, chosen) {
  const present = [...select.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(present) !== JSON.stringify(options)) {
    select.replaceChildren(...options.map(([value, words]) => new Option(words, value)));
  }
  if (select.value !== chosen) select.value = chosen;
}
