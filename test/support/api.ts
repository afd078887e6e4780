import http from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';

/** This takes much less CPU time than `fetch`. */
function httpRequest(url, options, content) {
  const { request } = url.startsWith('https:') ? https : http;
  return new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(content));
}

/** Calls the API over real HTTP, sharing no code with the product's client. */
export function apiAs(url, token) {
  /** Resolves to the envelope, with the HTTP `status` and `headers` beside its fields. */
  async function send(method, path, body?, { headers = {}, signal = undefined } = {}) {
    const content = body && JSON.stringify(body);
    const usual = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(content) }),
    };
    const options = { method, signal, headers: { ...usual, ...headers } };
    const response = await httpRequest(`${url}/api/v1${path}`, options, content);
    return { ...(await json(response)), status: response.statusCode, headers: response.headers };
  }

  /** These resolve to `data`, and throw on a refusal. */
  const succeed = (method) => async (path, body?, options?) => {
    const { headers, ...answer } = await send(method, path, body, options);
    if (answer.code !== 0) throw new Error(`${method} ${path} was refused: ${JSON.stringify(answer)}`);
    return answer.data;
  };

  return {
    url,
    token,
    send,
    get: succeed('GET'),
    post: succeed('POST'),
    put: succeed('PUT'),
    patch: succeed('PATCH'),
    delete: succeed('DELETE'),
  };
}

/** Makes a user and a token, and returns the API as that user. */
export async function newUser(admin, name, role, scopes, application_id?) {
  const { user_id } = await admin.post('/admin/users', { name, role });
  const { token_id, access_token } = await admin.post('/admin/tokens', { user_id, scopes, application_id });
  return { ...apiAs(admin.url, access_token), name, user_id, token_id };
}
