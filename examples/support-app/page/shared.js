export const byId = (id) => document.getElementById(id);

/** Text from people and models is only ever set as text. */
export const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);

/** A request to the shop's own server. */
export async function shop(method, path, body) {
  const response = await fetch(path, { method, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}
