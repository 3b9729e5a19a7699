// What the page shows is in its address, so Back, reloading and bookmarks work: #view=counts&stream=hall&day=2027-01-31

export const wanted = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The present address with some parts changed. One that is null is dropped. */
export function addressWith(changes) {
  const parts = Object.entries({ ...wanted(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

export function go(changes) {
  location.hash = addressWith(changes);
}
