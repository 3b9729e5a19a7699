// Talking to `listen`, and telling the user what it answered. Addresses are relative, so a proxy may add a path.

import { byId, setText } from "common/dom.js";

const REPLY_MS = 6000;
const PATIENCE_MS = 20000;

/** Fires "change" after each command. */
export const commands = new EventTarget();
let replyTimer = 0;

async function request(path, options = {}) {
  const url = new URL(path, location.origin + location.pathname); // without any login that was typed into the address
  const answer = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("streamscene cannot be reached. Is it running?");
  });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

export const ask = (what, query = {}) => request(`api/${what}?${new URLSearchParams(query)}`);

/** Sends one of the commands of control/commands.py, shows the reply, and says whether it was carried out. */
export async function send(command, fields) {
  const body = JSON.stringify({ command, ...fields });
  try {
    const { reply } = await request("api/command", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    say(reply);
    return true;
  } catch (error) {
    say(error.message, true);
    return false;
  } finally {
    commands.dispatchEvent(new Event("change"));
  }
}

export function say(text, isRefusal = false) {
  byId("reply").classList.toggle("refused", isRefusal);
  setText(byId("reply"), text);
  clearTimeout(replyTimer);
  replyTimer = setTimeout(() => setText(byId("reply"), ""), REPLY_MS);
}
