//! A filter written against docs/abi.md, with no SDK: the short SHA-256 of a string, by a host call.
const std = @import("std");

extern "troupe1" fn read(buffer: [*]u8) void;
extern "troupe1" fn call(op: [*]const u8, op_len: usize, message: [*]const u8, message_len: usize) usize;
extern "troupe1" fn reply(message: [*]const u8, message_len: usize) void;

// Nothing is freed, since the host resets the memory after each use.
const allocator = std.heap.wasm_allocator;

const Request = struct { input: std.json.Value, args: struct { length: usize } };
const Failure = struct { code: []const u8, message: []const u8 };
const Response = struct { ok: []const u8 = "", @"error": ?Failure = null };

export fn troupe_run(request_len: usize) void {
    fingerprint(request_len) catch |err| fail(.{ .code = "failed", .message = @errorName(err) });
}

fn fingerprint(request_len: usize) !void {
    const request = try receive(Request, request_len);
    if (request.input != .string) return fail(.{ .code = "invalid", .message = "the input must be a string" });

    // A message is JSON, then a NUL and the data.
    const op = "hash";
    const message = try std.mem.concat(allocator, u8, &.{ "{\"algorithm\":\"sha256\"}\x00", request.input.string });
    const response = try receive(Response, call(op, op.len, message.ptr, message.len));
    if (response.@"error") |failure| return fail(failure);
    send(.{ .ok = response.ok[0..@min(request.args.length, response.ok.len)] });
}

/// Fetches the request, or the latest response.
fn receive(comptime T: type, len: usize) !T {
    const buffer = try allocator.alloc(u8, len);
    read(buffer.ptr);
    return std.json.parseFromSliceLeaky(T, allocator, std.mem.sliceTo(buffer, 0), .{ .ignore_unknown_fields = true });
}

fn fail(failure: Failure) void {
    send(.{ .@"error" = failure });
}

fn send(value: anytype) void {
    const text = std.json.Stringify.valueAlloc(allocator, value, .{}) catch @trap();
    reply(text.ptr, text.len);
}
