// What every call of libtrackd needs: its name, its errors, its handles and its small values.
#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Trackd {

/// <summary>A call has failed. The track or drive that it was made on still works.</summary>
public sealed class TrackdException : Exception {
  internal TrackdException(Code code, string reason, string message) : base(message) {
    Code = code;
    Reason = reason;
  }

  public Code Code { get; }

  /// <summary>The cause for programs, such as UNKNOWN_VEHICLE.</summary>
  public string Reason { get; }
}

static unsafe partial class Native {
#if (UNITY_IOS || UNITY_WEBGL) && !UNITY_EDITOR
  const string Library = "__Internal";
#elif TRACKD_LIVE
  const string Library = "trackd_live";
#else
  const string Library = "trackd";
#endif

  public delegate Code Lister(void* items, nuint capacity, nuint* count);

  public static void Check(Code code) {
    if (code == Code.Ok) return;
    throw new TrackdException(code, Utf8.Read(trackd_last_reason()), Utf8.Read(trackd_last_error()));
  }

  // For pinning or indexing a span that is only read. Mono 6 declares those two members of
  // ReadOnlySpan otherwise than netstandard2.1 does, and so cannot call them.
  public static Span<T> Open<T>(ReadOnlySpan<T> span) =>
      MemoryMarshal.CreateSpan(ref MemoryMarshal.GetReference(span), span.Length);

  public static byte Bool(bool value) => value ? (byte)1 : (byte)0;

  public static NativeOptional Optional(double? value) =>
      new NativeOptional { Value = value ?? 0, HasValue = Bool(value.HasValue) };

  public static double? Read(NativeOptional value) => value.HasValue != 0 ? value.Value : null;

  // A zeroed C struct whose first field is struct_size.
  public static T Sized<T>() where T : unmanaged {
    T value = default;
    SetSize(&value);
    return value;
  }

  // Sets the struct_size of a struct, or of an array's first. Null is left as it is.
  public static T* SetSize<T>(T* first) where T : unmanaged {
    if (first != null) *(nuint*)first = (nuint)sizeof(T);
    return first;
  }

  // All of a list. A live link may change its length between two calls.
  public static T[] ListAll<T>(Lister list, bool sized = true) where T : unmanaged {
    T[] items = Array.Empty<T>();
    while (true) {
      nuint count;
      fixed (T* first = items) Check(list(sized ? SetSize(first) : first, (nuint)items.Length, &count));
      if ((int)count == items.Length) return items;
      items = new T[count];
    }
  }
}

static unsafe class Utf8 {
  public static string Read(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

  public static int SizeOf(string text) => Encoding.UTF8.GetByteCount(text) + 1;

  public static void Write(string text, byte* room, int size) {
    if (SizeOf(text) > size) throw new ArgumentException($"\"{text}\" has over {size - 1} bytes");
    if (text.Contains('\0')) throw new ArgumentException("a name has a zero character");
    room[Encoding.UTF8.GetBytes(text.AsSpan(), new Span<byte>(room, size))] = 0;
  }
}

sealed class TrackHandle : SafeHandle {
  public TrackHandle() : base(IntPtr.Zero, true) {}
  public override bool IsInvalid => handle == IntPtr.Zero;

  protected override bool ReleaseHandle() {
    Native.trackd_track_free(handle);
    return true;
  }
}

sealed class DriveHandle : SafeHandle {
  public DriveHandle() : base(IntPtr.Zero, true) {}
  public override bool IsInvalid => handle == IntPtr.Zero;

  protected override bool ReleaseHandle() {
    Native.trackd_drive_free(handle);
    return true;
  }
}

}
