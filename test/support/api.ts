/** Calls the API over real HTTP, sharing no code with the product's client. */
export function apiAs(url, token) {
  /** Resolves to the envelope, with the HTTP `status` and `headers` beside its fields. */
  async function send(method, path, body?, { headers = {}, signal = undefined } = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      signal,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: body && JSON.stringify(body),
    });
    return { ...(await response.json()), status: response.status, headers: Object.fromEntries(response.headers) };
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
