// A stand-in for package:test: enough to run tests on the real Dart VM and report them in its JSON protocol.
import 'dart:async';
import 'dart:isolate';

typedef Body = FutureOr<void> Function();

class TestFailure implements Exception {
  final String message;
  TestFailure(this.message);
  @override
  String toString() => message;
}

final declared = <({String name, Body body, bool skip, bool widget})>[];

void test(String name, Body body, {bool skip = false}) => declared.add((name: name, body: body, skip: skip, widget: false));

void expect(Object? actual, Object? expected) {
  if (actual != expected) throw TestFailure('Expected: <$expected>\n  Actual: <$actual>\n');
}

String banner(Object error, StackTrace trace) =>
    '══╡ EXCEPTION CAUGHT BY FLUTTER TEST FRAMEWORK ╞══\n'
    'The following ${error.runtimeType} was thrown running a test:\n$error\n\n'
    'When the exception was thrown, this was the stack:\n$trace';

Future<void> runSuite(Body declare, List<String> arguments, SendPort out) async {
  final [suite, seconds] = arguments.map(int.parse).toList();
  var id = suite;
  await declare();
  out.send({'type': 'testDone', 'testID': id, 'result': 'success', 'skipped': false, 'hidden': true});
  for (final each in declared) {
    var result = 'success';
    void report(Object error, Object trace) {
      result = error is TestFailure ? 'failure' : 'error';
      out.send({'type': 'error', 'testID': id, 'error': '$error', 'stackTrace': '$trace', 'isFailure': error is TestFailure});
    }

    out.send({'type': 'testStart', 'test': {'id': ++id, 'name': each.name, 'suiteID': suite, 'groupIDs': [suite]}});
    await Future<void>.delayed(const Duration(milliseconds: 20));
    try {
      if (!each.skip) await Future.sync(each.body).timeout(Duration(seconds: seconds));
    } on TimeoutException {
      report('TimeoutException after 0:00:$seconds: Test timed out after $seconds seconds.', '');
    } catch (error, trace) {
      if (each.widget) out.send({'type': 'print', 'testID': id, 'messageType': 'print', 'message': banner(error, trace)});
      each.widget ? report('Test failed. See exception logs above.', '') : report(error, trace);
    }
    out.send({'type': 'testDone', 'testID': id, 'result': result, 'skipped': each.skip, 'hidden': false});
  }
  out.send(null);
}
