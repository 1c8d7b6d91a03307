/** The name reaches a server that listens on either kind of loopback address. */
export const serverAddress = (port: number): string => `http://localhost:${port}`;
