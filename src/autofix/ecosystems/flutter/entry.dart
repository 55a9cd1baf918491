// This is the entry point of an app that runs one integration test file and reports through the device's log.
import 'dart:convert';

import 'package:integration_test/integration_test.dart';

import '{{test}}' as suite;

const _mark = '{{mark}}';

class _Binding extends IntegrationTestWidgetsFlutterBinding {
  final _reports = <Map<String, String?>>[];
  var _failed = false;

  @override
  Future<void> runTest(
    Future<void> Function() testBody,
    void Function() invariantTester, {
    String description = '',
    Duration? timeout,
  }) async {
    results.remove(description); // tests in different groups may share it
    await super.runTest(() => _pauseAfter(testBody), invariantTester, description: description);
    final failures = failureMethodsDetails.where((failure) => failure.methodName == description);
    _failed |= failures.isNotEmpty;
    _reports.add({'name': description, 'failure': failures.isEmpty ? null : '${failures.first.details}'});
  }

  // The framework clears the screen after a test. The last screenshot is of the first failure, if there is one.
  Future<void> _pauseAfter(Future<void> Function() testBody) async {
    try {
      await testBody();
    } finally {
      if (!_failed) {
        print('$_mark pose');
        await Future<void>.delayed(const Duration(seconds: 4));
      }
    }
  }
}

Future<void> main() async {
  final binding = _Binding();
  await Future<void>.sync(suite.main);
  await binding.allTestsPassed.future;
  // The report is printed in pieces, because a device cuts long log lines.
  final report = base64.encode(utf8.encode(json.encode(binding._reports).replaceAll('{{tree}}/', '')));
  final pieces = RegExp('.{1,600}').allMatches(report).toList();
  for (var index = 0; index < pieces.length; index++) {
    print('$_mark ${index + 1}/${pieces.length} ${pieces[index][0]}');
  }
}
