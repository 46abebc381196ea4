// A signed mark is JSON, a space, and a signature. Only the service has the key: the commands take a mark's word.
import { createHmac } from 'node:crypto';
import { parseRecord } from '../base/text.js';
import type { KubeObject } from './objects.js';

/** Several times the longest that we write. */
export const MAX_LENGTH = 4000;

export type Shape<T> = Readonly<Record<keyof T, (value: unknown) => boolean>>;

export const isAmount = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value < Infinity;
export const isText = (value: unknown): boolean => typeof value === 'string';
export const isTrue = (value: unknown): boolean => value === true;
export const optional = (check: (value: unknown) => boolean) => (value: unknown) => value === undefined || check(value);

/** `subject` is the UID, and for any other mark than `terms` also that mark's name. */
export function signed(subject: string, json: string, key: string): string {
  return `${json} ${createHmac('sha256', key).update(`${subject} ${json}`).digest('base64url').slice(0, 22)}`;
}

export function signedMark({ uid }: KubeObject, mark: string, value: object, key: string): string {
  return signed(`${uid} ${mark}`, JSON.stringify(value), key);
}

export function readMark<T>(object: KubeObject, mark: string, shape: Shape<T>, key?: string): T | undefined {
  const text = object.annotations?.[mark];
  if (!text || text.length > MAX_LENGTH) return undefined;
  const json = text.slice(0, text.lastIndexOf(' '));
  const value = key && text !== signed(`${object.uid} ${mark}`, json, key) ? undefined : parseRecord(json);
  return fits(value, shape) ? value : undefined;
}

export function fits<T>(value: unknown, shape: Shape<T>): value is T {
  const checks = Object.entries<(field: unknown) => boolean>(shape);
  return value instanceof Object && checks.every(([name, check]) => check((value as Record<string, unknown>)[name]));
}
