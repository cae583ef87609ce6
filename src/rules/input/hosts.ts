export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/i.test(url.hostname);
