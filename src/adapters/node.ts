export { fileStore } from "./file-store.ts";
export { type RedisClient, type RedisOptions, redisClock, redisStore } from "./redis.ts";
export { systemResolver } from "./system-resolver.ts";
