const LOOPBACK_HOSTS = ['127.0.0.1', '[::1]', 'localhost'];

export const isLoopback = ({ hostname }: URL): boolean => LOOPBACK_HOSTS.includes(hostname);
