#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Trackd {

// Memory that does not move, for the strings and arrays that C structs point to. It is kept over
// Clear(), so filling it again makes no garbage. Not thread-safe.
sealed unsafe class Arena : IDisposable {
  readonly List<IntPtr> blocks = new List<IntPtr>();  // Each is larger than the one before.
  int size;  // Of the last.
  int used;

  ~Arena() => Free(blocks.Count);

  public void Dispose() {
    Free(blocks.Count);
    size = used = 0;
    GC.SuppressFinalize(this);
  }

  // Ends all that it has given out.
  public void Clear() {
    Free(Math.Max(blocks.Count - 1, 0));
    used = 0;
  }

  // Null for none.
  public T* Take<T>(int count) where T : unmanaged {
    if (count == 0) return null;
    int bytes = checked(count * sizeof(T) + 7) & ~7;
    if (bytes > size - used) {
      int larger = checked(2 * size + bytes);
      blocks.Add(Marshal.AllocHGlobal(larger));
      (size, used) = (larger, 0);
    }
    used += bytes;
    return (T*)(blocks[blocks.Count - 1] + used - bytes);
  }

  public T* Copy<T>(ReadOnlySpan<T> values) where T : unmanaged {
    T* copy = Take<T>(values.Length);
    values.CopyTo(new Span<T>(copy, values.Length));
    return copy;
  }

  public byte* Copy(string? text) {
    if (text == null) return null;
    byte* copy = Take<byte>(Utf8.SizeOf(text));
    Utf8.Write(text, copy, Utf8.SizeOf(text));
    return copy;
  }

  void Free(int count) {
    for (int i = 0; i < count; ++i) Marshal.FreeHGlobal(blocks[i]);
    blocks.RemoveRange(0, count);
  }
}

}
