// Sends Gemini CLI's requests to the scripted model. Its own setting for an endpoint would also change how it signs in.
const realFetch = globalThis.fetch;
globalThis.fetch = (input, options) => {
  const { pathname, search } = new URL(input.url ?? input);
  return realFetch(process.env.SCRIPTED_MODEL_URL + pathname + search, options);
};
